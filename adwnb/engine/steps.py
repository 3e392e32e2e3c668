"""Opening, stopping and closing steps, each with the tree at that moment."""

from typing import Any

from adwnb.engine import checkout
from adwnb.engine.session import Session
from adwnb.github.markdown import closing_nothing
from adwnb.journal.step import HAND_EDIT, Step
from adwnb.journal.views import write_plan
from adwnb.schema import events
from adwnb.schema.errors import Paused
from adwnb.schema.names import first_free
from adwnb.schema.wording import listing, plural


def open_step(session: Session, *, key: str, tree: str, **fields: Any) -> Step:
    record = session.record
    name = first_free(key, "_{}", {step.name for step in record.live}.__contains__)
    phase_id = first_free(name, ".{}", record.steps.get)
    session.journal.append(events.PhaseStarted(phase_id=phase_id, name=name, key=key, tree=tree, **fields))
    checkout.publish(session)
    return record.steps[phase_id]


def close_step(session: Session, step: Step, tree: str, message: str, **fields: Any) -> None:
    """End the step, with a commit if it changed the tree."""
    record, commit = session.record, session.record.commit
    if (step.wrote or tree != record.tree) and tree != record.commit_trees[commit]:
        commit = session.repository.commit(tree, [commit], closing_nothing(message))
    end = events.PhaseFinished(phase_id=step.id, tree=tree, commit=commit, **fields)
    session.journal.append(end)
    checkout.publish(session)
    if isinstance(end.result.value, dict) and "plan" in end.result.value:
        write_plan(session.journal)


def stop_step(session: Session, step: Step, cause: BaseException) -> None:
    """Leave the step open, with its work so far on record."""
    tree = session.worktree.snapshot()
    if tree != session.record.commit_trees[session.record.commit]:
        checkout.keep(session, tree)
    reason = "Interrupted." if isinstance(cause, KeyboardInterrupt) else str(cause) or type(cause).__name__
    waiting = isinstance(cause, Paused)
    stop = events.PhaseStopped(phase_id=step.id, status="waiting" if waiting else "failed", reason=reason, tree=tree)
    session.journal.append(stop)
    checkout.publish(session)


def reset_tree(session: Session, step: Step, tree: str, commit: str) -> None:
    kept = checkout.keep(session, session.worktree.look_again())
    session.journal.append(events.TreeReset(phase_id=step.id, tree=tree, commit=commit, kept=kept))
    session.worktree.restore(tree)
    checkout.publish(session)


def resume_step(session: Session, step: Step) -> None:
    session.journal.append(events.PhaseResumed(phase_id=step.id))


def account_for_changes(session: Session) -> None:
    """Give whatever has happened in the worktree since it was last recorded to a step."""
    checkout.catch_up(session)
    for step in reversed(session.record.live):  # innermost first, since what was written is its work
        # We hold the lock, so a step that neither ended nor stopped has lost its process.
        if not (step.end or step.stop or step.is_hand_edit):
            session.end_commands()
            stop_step(session, step, KeyboardInterrupt())
    if (tree := session.worktree.snapshot()) != session.record.tree:
        _record_hand_edit(session, tree)


def _record_hand_edit(session: Session, tree: str) -> None:
    before = session.record.tree
    files = list(session.repository.changes(before, tree))
    step = next((step for step in session.record.top if step.is_hand_edit and not step.end), None) or open_step(
        session,
        key=HAND_EDIT,
        tree=before,
        function=HAND_EDIT,
        kind="engineer",
        owner="engineer",
        description="Files were edited by hand in the worktree",
    )
    close_step(session, step, tree, f"Edit {plural(len(files), 'file')} by hand", result=events.Stored(value=files))
    session.notice(f"Recorded your edit of {listing(files)}. Earlier checks and reviews no longer hold.")
