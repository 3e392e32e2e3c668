"""Settling, on record, which sandbox a run has on this machine."""

from adwnb.engine.session import Session
from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Decision, Request
from adwnb.schema.errors import UsageError
from adwnb.schema.events import SandboxChosen
from adwnb.ui.displays import current_display
from adwnb.workspace.sandbox import describe_sandbox, find_sandbox


def settle_sandbox(session: Session) -> None:
    """Raises `UsageError` if none holds and nobody opts out. `approvals="auto"` is nobody."""
    usable, text = describe_sandbox(session.config)
    if not usable and session.record.sandbox_waived:
        return
    waiver = None if usable else _opt_out(session, text)
    mechanism = find_sandbox().mechanism if session.config.sandbox else None
    gaps = mechanism.gaps(session.config.network) if mechanism else []
    event = SandboxChosen(mechanism=mechanism.name if mechanism else "none", gaps=gaps, waiver=waiver)
    with session.locked():
        last = session.record.sandbox
        if waiver or last is None or (last.mechanism, last.gaps) != (event.mechanism, event.gaps):
            session.journal.append(event)
            said = f"This run has no sandbox: {waiver.by} opted out." if waiver else text
            session.notice(said, "warning" if gaps or not mechanism else "info")


def _opt_out(session: Session, text: str) -> Decision:
    display = current_display()
    if display.attended:
        request = Request(
            id=f"sandbox-{len(list(session.folder.glob('decisions/sandbox-*'))) + 1}",
            run_id=session.run_id,
            subject="question",
            text=text,
            prompt="Go on without a sandbox? Agents' commands and checks could then read and change all that you can.",
        )
        ballot = Ballot(session.folder, request.id)
        display.ask(request, ballot)
        if (decision := ballot.read()) and decision.passed:
            return decision
    raise UsageError(text)
