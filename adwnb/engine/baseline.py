"""Checking the base commit, before any model is paid."""

import secrets
from functools import partial

from adwnb.checks.bench import Bench
from adwnb.checks.runner import CheckSet
from adwnb.checks.trials import Trials
from adwnb.engine.checking import check_set, known_failures, main_sets, timed
from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.schema.checks import CheckResult
from adwnb.schema.config import Config
from adwnb.schema.events import BaseChecked
from adwnb.schema.wording import listing, plural
from adwnb.ui.displays import current_display
from adwnb.workspace.files import remove
from adwnb.workspace.repository import Repository
from adwnb.workspace.sandbox import required_sandbox
from adwnb.workspace.worktree import Worktree


def check_base(session: Session) -> None:
    """Raises `UsageError` if this machine cannot run the checks."""
    record = session.record
    for name in main_sets(session.config) if session.wants_baseline else ():
        if name not in record.failing_at_base:
            checks = check_set(session, name)
            result, facts = timed(
                session, f"base commit: {'; '.join(checks.commands)}", partial(checks.on_base, record.start.brief)
            )
            session.journal.append(BaseChecked(**facts))
            if not record.start.parent:
                _announce(session, result)


def failing_tests(record: Record) -> list[str]:
    """Those that fail on the base commit and count as part of the task."""
    known = known_failures(record)
    return [test for tests in record.failing_at_base.values() for test in tests if test not in known]


def _announce(session: Session, result: CheckResult) -> None:
    known = known_failures(session.record)
    if failing := [test.id for test in result.failures if test.id not in known]:
        text = f"On the base commit {plural(len(failing), 'test')} failed: {listing(failing)}."
        hints = " ".join(command.problem.partition(". ")[2] for command in result.commands).strip()
        session.notice(
            f"{text} Each counts as part of the task, unless it is in known_failures. {hints}".strip(), "warning"
        )
    elif not result.passed and not result.failures:
        session.notice(f"On the base commit {result.headline}. That counts as part of the task.", "warning")


def trial(repository: Repository, config: Config) -> dict[str, CheckResult]:
    """Each check set on HEAD, with no run. Raises `UsageError` if this machine cannot run one."""
    worktree, (commit, tree) = Worktree(repository, f"trial-{secrets.token_hex(4)}"), repository.head()
    bench = Bench(worktree, commit, config, partial(required_sandbox, config))
    trials, seconds = Trials(bench, tree), config.limits.check_seconds
    try:
        bench.set_up(commit, current_display().notice)
        sets = [CheckSet(trials, name, commands, seconds) for name, commands in config.checks.items()]
        for checks in sets:
            checks.forget_base()
        return {checks.name: checks.on_base().result for checks in sets}
    finally:
        remove(worktree.private)
