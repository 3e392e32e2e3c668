"""A run's checks: which there are, what may fail, and running them on record."""

import time
from collections.abc import Callable
from typing import Any

from adwnb.checks.runner import CheckRun, CheckSet
from adwnb.engine.artifacts import keep_artifacts
from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.journal.views import latest_text
from adwnb.schema.checks import CheckResult, Waiver
from adwnb.schema.config import Config
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.events import ChecksRan
from adwnb.ui.displays import current_display

DEFAULT = "default"


def require_checks(config: Config) -> None:
    """Only a run that changes nothing can do without."""
    if not config.checks:
        raise UsageError(
            "No checks were found (pytest, npm, cargo or go), so no change could be accepted. "
            'Name the test command in adwnb.toml: [checks] default = ["make test"]'
        )


def main_sets(config: Config) -> list[str]:
    """Those that every change must pass."""
    return [DEFAULT] if DEFAULT in config.checks else list(config.checks)


def check_set(session: Session, name: str, commands: list[str] | None = None) -> CheckSet:
    """The configured set of that name, or one of `commands`."""
    config = session.config
    if commands is None:
        require_checks(config)
        if name not in config.checks:
            raise UsageError(f"There is no check set {name!r}. {suggest(name, config.checks)}")
    known = known_failures(session.record)
    return CheckSet(session.trials, name, commands or config.checks[name], config.limits.check_seconds, known)


def known_failures(record: Record) -> set[str]:
    """Those of the settings, and those that a person ticked off for this run."""
    decisions = [
        decision for step in record.live for decision in step.decisions.values() if decision.choice != "reject"
    ]
    return {*record.config.known_failures, *(test for decision in decisions for test in decision.known_failures)}


def run_set(session: Session, step: Step, name: str, *, fresh: bool = False) -> CheckResult:
    checks, record = check_set(session, name), session.record
    needs_red = name == main_sets(session.config)[0] and _fixes_a_bug(record)
    return on_record(
        session, step, checks, lambda tree: checks.on(tree, needs_red=needs_red, waived=_waived(record), fresh=fresh)
    )


def on_record(session: Session, step: Step, checks: CheckSet, run: Callable[[str], CheckRun]) -> CheckResult:
    result, facts = timed(
        session, f"{step.name}: {'; '.join(checks.commands)}", lambda: run(session.worktree.snapshot())
    )
    session.journal.append(ChecksRan(phase_id=step.id, objections=result.objections, **facts))
    if not (result.passed and current_display().attended):
        session.notice(f"{step.name}: {result.headline}", "good" if result.passed else "warning")
    return result


def timed(session: Session, title: str, run: Callable[[], CheckRun]) -> tuple[CheckResult, dict[str, Any]]:
    """The result, and what the journal keeps of it."""
    began, executed = time.monotonic(), session.trials.executed
    with current_display().activity(title):
        ran = run()
    facts = ran.result.model_dump(include={"check", "tree", "passed"})
    return keep_artifacts(session, ran), facts | {
        "tests": ran.tests,
        "seconds": time.monotonic() - began,
        "cached": session.trials.executed == executed,
    }


def _fixes_a_bug(record: Record) -> bool:
    """The plan's kind counts before the classification, which the notebook may have overruled."""
    commands = [call.command for step in record.live for call in step.calls.values()]
    kinds = [command for command in commands if command in ("bug", "chore", "feature")]
    return "reproduce" in commands or (kinds[-1] if kinds else latest_text(record, "issue_class")) == "bug"


def _waived(record: Record) -> set[str]:
    results = [step.end.result for step in record.live if step.end and step.end.result.model == Waiver.__name__]
    waivers = [Waiver.model_validate(result.value) for result in results]
    return {objection.key for waiver in waivers if waiver.passed for objection in waiver.objections}
