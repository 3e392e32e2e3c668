"""A run's checks: which there are, and running them on record."""

import time
from typing import Any

from adwnb.engine.session import Session
from adwnb.journal.step import Step
from adwnb.schema.checks import CheckResult
from adwnb.schema.config import Config
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.events import ChecksRan
from adwnb.ui.displays import current_display

DEFAULT = "default"


def commands_of(config: Config, name: str) -> list[str]:
    require_checks(config)
    if name not in config.checks:
        raise UsageError(f"There is no check set {name!r}. {suggest(name, config.checks)}")
    return config.checks[name]


def require_checks(config: Config) -> None:
    """Only a run that changes nothing can do without."""
    if not config.checks:
        raise UsageError(
            "No checks were found (pytest, npm, cargo or go), so no change could be accepted. "
            'Name the test command in adwnb.toml: [checks] default = ["make test"]'
        )


def run_set(session: Session, step: Step, name: str, *, fresh: bool = False) -> CheckResult:
    return run_commands(session, step, name, commands_of(session.config, name), fresh=fresh)


def run_commands(session: Session, step: Step, name: str, commands: list[str], *, fresh: bool = False) -> CheckResult:
    began, tree = time.monotonic(), session.worktree.snapshot()
    with current_display().activity(f"{step.name}: {'; '.join(commands)}"):
        ran = session.checker.run(name, commands, tree, session.config.limits.check_seconds, fresh=fresh)
    result = ran.result
    facts: dict[str, Any] = {
        "check": name,
        "tree": tree,
        "passed": result.passed,
        "cached": ran.cached,
        "tests": ran.tests,
    }
    session.journal.append(ChecksRan(phase_id=step.id, seconds=time.monotonic() - began, **facts))
    if not (result.passed and current_display().attended):
        session.notice(f"{step.name}: {result.headline}", "good" if result.passed else "warning")
    return result
