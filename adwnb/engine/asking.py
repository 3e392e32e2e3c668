"""Asking a person, with the run's lock released for as long as they think."""

from adwnb.engine import steps
from adwnb.engine.baseline import failing_tests
from adwnb.engine.inspection.request_view import for_display
from adwnb.engine.publishing import issue_thread
from adwnb.engine.session import Session
from adwnb.journal.decisions import Ballot
from adwnb.journal.step import Step
from adwnb.journal.views import way_on, write_plan
from adwnb.schema.approvals import Decision, Request, Subject
from adwnb.schema.errors import Paused
from adwnb.schema.events import ApprovalDecided, ApprovalRequested
from adwnb.schema.names import digest
from adwnb.ui.displays import current_display


class RunMoved(BaseException):
    """The run or its files changed while we waited, so the call starts over from the journal.

    Not an Exception, which a phase function on the way might catch.
    """

    def __init__(self, outermost: Step) -> None:
        self.step = outermost


def ask(
    session: Session, step: Step, key: str, subject: Subject, prompt: str, text: str, *, needs_person: bool = False
) -> Decision:
    """The request's id names the exact text or tree, so a decision can never be taken for one on another."""
    tree = session.worktree.snapshot() if subject == "diff" else ""
    request_id = f"{step.id}-{digest(key, text, tree)[:8]}"
    if request_id in step.decisions:
        return step.decisions[request_id]
    failing = failing_tests(session.record) if subject == "plan" else []
    request = Request(
        id=request_id, run_id=session.run_id, subject=subject, prompt=prompt, text=text, tree=tree, failing=failing
    )
    if not step.request or step.request.id != request_id:
        session.journal.append(ApprovalRequested(phase_id=step.id, request=request))
        if subject == "plan":
            write_plan(session.journal, text)
    ballot = Ballot.on(session.folder, request)
    if session.approvals == "auto" and not needs_person and ballot.cast("approve", via="auto", by="approvals=auto"):
        session.notice(f"{step.name}: approved automatically.")
    issue_thread.take_up(session, request)
    decision = ballot.read() or _wait(session, step, request, ballot)
    session.journal.append(ApprovalDecided(phase_id=step.id, request_id=request_id, decision=decision))
    return decision


def _wait(session: Session, step: Step, request: Request, ballot: Ballot) -> Decision:
    run_id = session.run_id
    paused = Paused(
        f"{request.prompt} Decide with `adwnb approve {run_id}`, `adwnb revise {run_id} NOTE` or "
        f"`adwnb reject {run_id} NOTE`, then {way_on(session.journal)}."
    )
    for waiting in step.lineage():
        steps.stop_step(session, waiting, paused)
    session.write_state()
    issue_thread.publish(session)
    shown = for_display(session, request)
    session.unlock()
    try:
        with session.worktree.undisturbed(False), issue_thread.listening(session, request):
            current_display().ask(shown, ballot)
    finally:
        moved = session.lock()
    if not (decision := ballot.read()):
        raise paused
    if moved or session.worktree.snapshot() != session.record.tree:
        raise RunMoved(list(step.lineage())[-1])
    for waiting in step.lineage():
        steps.resume_step(session, waiting)
    return decision
