"""Holding an agent to the files that its command may write, judged on trees."""

from pathspec import GitIgnoreSpec

from adwnb.agents.commands import Command
from adwnb.engine import checkout
from adwnb.engine.session import Session
from adwnb.engine.view import CallView
from adwnb.schema.gates import GateReport


def enforce_write_limits(session: Session, command: Command, view: CallView) -> GateReport:
    """Roll back what the call should not have written, and report it."""
    report = GateReport("write_limits")
    if command.writes is None:
        return report
    allowed = GitIgnoreSpec.from_lines(command.writes)
    breaches = [path for path in view.changed_files if not allowed.match_file(path)]
    limit = f"may write only {', '.join(command.writes)}" if command.writes else "is read-only"
    if breaches:
        tree = session.worktree.snapshot()
        ref = checkout.keep(session, tree)
        session.worktree.restore(session.repository.overlay(tree, view.tree_before, breaches))
        session.notice(f"/{command.name} {limit}. What it wrote besides was rolled back, and is kept in {ref}.")
    for path in breaches:
        report.check(path, False, f"/{command.name} {limit}, so this change was rolled back")
    return report
