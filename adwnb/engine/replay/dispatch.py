"""Carrying out a call of a phase: replay it, or run its function as a step."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from adwnb.engine import steps
from adwnb.engine.asking import RunMoved
from adwnb.engine.launch import current_launch
from adwnb.engine.phase import Phase
from adwnb.engine.publishing import issue_thread
from adwnb.engine.replay.cursor import Move
from adwnb.engine.replay.fingerprints import is_built_in
from adwnb.engine.replay.invocation import Invocation
from adwnb.engine.replay.rewind import rewind, undone_by_rewind
from adwnb.engine.replay.stored import load, store
from adwnb.engine.session import Session
from adwnb.journal.step import Step
from adwnb.schema.errors import Failed, Rejected, UsageError
from adwnb.schema.events import PhaseAdopted, PhaseBound
from adwnb.schema.results import Result
from adwnb.schema.text import title
from adwnb.schema.wording import short
from adwnb.ui.kernel import Cell, current_cell, runs_from_top

if TYPE_CHECKING:
    from adwnb.engine.run import Run


def dispatch(run: "Run", call: Invocation) -> Any:
    if (launch := current_launch()) and launch.resuming:
        call = replace(call, redo=False)
    if parent := getattr(run.session.local, "phase", None):
        return _nested(run, call, parent)
    cell, waited = current_cell(), None
    while True:
        with run.session.locked(), run.session.worktree.undisturbed():
            try:
                return _outermost(run, call, cell, waited)
            except RunMoved as moved:
                waited = moved.step


def _outermost(run: "Run", call: Invocation, cell: Cell | None, waited: Step | None) -> Any:
    session = run.session
    position = session.record.position
    try:
        steps.account_for_changes(session)
        step = _after_waiting(session, waited) if waited else _located(run, call, cell)
        if step.end:
            return _replay(session, step, call)
        if not any(inner.request for inner in step.family()):  # one that still waits has nothing new to say
            issue_thread.publish(session)
        return _execute(run, step, call)
    finally:
        if session.record.position != position:
            with suppress(OSError):
                session.write_state()
            if session.record.standing[0] != "running" or not current_launch():  # else the next phase follows at once
                issue_thread.publish(session)


def _located(run: "Run", call: Invocation, cell: Cell | None) -> Step:
    session, cursor = run.session, run.cursor
    if call.definition.observes:
        return _observation(session, call)
    move = cursor.locate(call, cell, from_top=runs_from_top())
    for adopted in cursor.adopted():
        session.journal.append(PhaseAdopted(phase_id=adopted.id))
    if move.action != "replay":
        _uphold_rejection(session, move, call)
    if call.definition.concludes:
        cursor.require_whole_run()
    step = _step_for(run, move, call, cell)
    cursor.reach(step, call, cell)
    return step


def _observation(session: Session, call: Invocation) -> Step:
    step = None if call.redo else next((step for step in reversed(session.record.top) if call.equals(step)), None)
    if step and not step.end:
        steps.resume_step(session, step)
    return step or _open(session, call, session.record.tree, aside=True)


def _after_waiting(session: Session, step: Step) -> Step:
    if step.superseded:
        raise UsageError(f"Another process rewound the run while {step.name} waited. Run all cells again.")
    if not step.end:
        steps.resume_step(session, step)
    return step


def _nested(run: "Run", call: Invocation, parent: Phase) -> Any:
    """Inside a step that is being continued, the steps that it had made come back in the order of their calls."""
    session = run.session
    step = next((child for child in parent.unclaimed if call.equals(child)), None)
    if step:
        parent.unclaimed.remove(step)
        if step.end:
            return _result(step, call)
        steps.resume_step(session, step)
    else:
        step = _open(session, call, session.worktree.snapshot(), parent=parent.id)
    return _execute(run, step, call)


def _uphold_rejection(session: Session, move: Move, call: Invocation) -> None:
    undone = undone_by_rewind(session.record, move.step) if move.step and call.redo else []
    for step in session.record.top:
        if step.end and step.rejected_by == "person" and step not in undone:
            raise Rejected(f"{step.end.reason} Only redo=True on {step.name} reopens it.", by_person=True)


def _step_for(run: "Run", move: Move, call: Invocation, cell: Cell | None) -> Step:
    session, old = run.session, move.step
    if old and move.action in ("replay", "continue"):
        if cell and old.cell != cell.id:
            session.journal.append(PhaseBound(phase_id=old.id, cell=cell.id))
        if not old.end:
            steps.resume_step(session, old)
        return old
    if old is None:
        place = {"after": run.cursor.last_reached(), "aside": not run.cursor.in_order}
    elif move.action == "renew":
        place = {"replaces": old.id, "aside": old.aside}
    else:
        order = session.record.order
        rewind(session, old, move.reason, move.spared)
        after = _restore_cells(run, order[: order.index(old)])
        place = {"after": after, "replaces": old.start.replaces, "aside": old.aside}
    return _open(session, call, session.record.tree, cell=cell.id if cell else None, **place)


def _restore_cells(run: "Run", above: list[Step]) -> str | None:
    """Run again the cells above that a rewind took with it for having run later, and return the last step above."""
    session, after = run.session, None
    for old in above:
        step = next((version for version in old.versions() if not version.superseded), None)
        if not (step or old.aside) and (call := run.cursor.call_of(old)):
            session.notice(f"{old.name} comes earlier in the notebook, so it runs again first.")
            step = _open(session, call, session.record.tree, cell=old.cell, after=after)
            run.cursor.reach(step, call, None)
            _execute(run, step, call)
        after = step.id if step else after
    return after


def _open(session: Session, call: Invocation, tree: str, **place: Any) -> Step:
    definition = call.definition
    return steps.open_step(
        session,
        key=call.key,
        tree=tree,
        function=definition.identity,
        kind=definition.kind,
        owner=definition.owner,
        description=definition.description,
        concludes=definition.concludes,
        observes=definition.observes,
        inputs=call.inputs,
        **place,
    )


def _replay(session: Session, step: Step, call: Invocation) -> Any:
    assert step.end
    tree = step.evidence.tree if step.evidence else step.end.tree
    text = f"{step.name}: replayed from the journal (tree {short(tree)})."
    if step.evidence and tree != session.record.tree:
        text += f" This verdict is not on the present tree, {short(session.record.tree)}."
    if not ((launch := current_launch()) and launch.resuming):
        session.notice(text)
    return _result(step, call)


def _result(step: Step, call: Invocation) -> Any:
    assert step.end
    if step.rejected_by:
        verdict = load(step.end.result) if step.end.result.model else None
        raise Rejected(step.end.reason, by_person=step.rejected_by == "person", result=verdict)
    return load(step.end.result, call.definition.returns)


def _execute(run: "Run", step: Step, call: Invocation) -> Any:
    session = run.session
    try:
        try:
            value = _enter(Phase(run, step, call), call)
        except Rejected as rejection:
            by = "person" if rejection.by_person else "machine"
            _close(session, step, call, rejection.result, rejected_by=by, reason=str(rejection))
            raise
        _close(session, step, call, value)
    except RunMoved:
        raise
    except BaseException as error:
        if not (step.end or step.stop):
            # If even this cannot be written, the next process finds the step abandoned and does it.
            with suppress(OSError, Failed):
                steps.stop_step(session, step, error)
        raise
    # From the journal, so that the first call and a replay give the very same.
    return _result(step, call)


def _enter(phase: Phase, call: Invocation) -> Any:
    session = phase.run.session
    outer = getattr(session.local, "phase", None)
    session.local.phase = phase
    try:
        with session.worktree.undisturbed(is_built_in(call.definition.function)):
            return call.definition.function(phase, *call.arguments.args[1:], **call.arguments.kwargs)
    finally:
        session.local.phase = outer
        session.shell.end_strays()


def _close(session: Session, step: Step, call: Invocation, value: object, **outcome: Any) -> None:
    tree = session.worktree.snapshot()
    if isinstance(value, Result):
        value = value.model_copy(update={"tree": value.tree or tree, "phase_id": value.phase_id or step.id})
    summary = getattr(value, "summary", None)
    message = getattr(value, "commit_message", None) or (summary and title(str(summary))) or ""
    steps.close_step(
        session,
        step,
        tree,
        str(message).strip() or f"{step.name}: {title(session.record.start.task, 60)}",
        result=store(value, step.name),
        evidence=value.evidence() if isinstance(value, Result) else None,
        alias=call.alias(value),
        **outcome,
    )
