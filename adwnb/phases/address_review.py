from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.engine.publishing.pull_request import client_of
from adwnb.engine.replay.stored import load
from adwnb.engine.run import Run
from adwnb.engine.session import Session
from adwnb.github.client import Remark
from adwnb.github.data import as_data
from adwnb.journal.step import FEEDBACK
from adwnb.phases.fix import fix
from adwnb.phases.ship import ship
from adwnb.phases.verify import verify_again
from adwnb.schema.approvals import Feedback
from adwnb.schema.envelopes import Envelope
from adwnb.schema.errors import UsageError
from adwnb.schema.results import Outcome
from adwnb.schema.wording import plural

_MEMORY = "once-remarks"


def address_review(run: Run) -> Outcome:
    """Hand the new comments on the run's pull request to the builder, then verify, ship and finish again.

    Only those of people with write access count, and each of them once.
    """
    session = run.session
    session.journal.refresh()
    # Through an opened handle the steps are added at the end, and a notebook that runs again does not miss them.
    run, record = Run(session, opened=True), session.record
    rounds = [step for step in record.top if step.key == FEEDBACK]
    if rounds and not rounds[-1].end:
        feedback(run, len(rounds))
    elif _new_remarks(session):
        feedback(run, len(rounds) + 1)
    elif record.standing[0] == "accepted" and (outcome := record.latest(Outcome)):
        session.notice("The pull request has no new comment from anyone with write access.")
        return outcome
    ship(run)
    return run.finish()


@phase(kind="code", owner="adwnb", description="Have the builder act on new comments on the pull request")
def feedback(ph: Phase, round: int) -> Envelope:
    remarks = ph.once("remarks", lambda: _new_remarks(ph.run.session), list[Remark])
    if remarks:
        said = as_data("\n\n".join(map(_quoted, remarks)))
        fix(
            ph.run, Feedback(requested_changes=f"Make the changes that the pull request's reviewers ask for.\n\n{said}")
        )
        verify_again(ph)
    return Envelope(summary=f"Addressed {plural(len(remarks), 'comment')} on the pull request.")


def _new_remarks(session: Session) -> list[Remark]:
    record = session.record
    if record.pull_request is None:
        raise UsageError(f"Run {session.run_id} has no pull request. `adw.ship(run, pull_request=True)` opens one.")
    batches = [load(step.memory[_MEMORY], list[Remark]) for step in record.live if _MEMORY in step.memory]
    handled = {remark.id for batch in batches for remark in batch}
    remarks = client_of(session).remarks(record.pull_request.number)
    return [remark for remark in remarks if remark.id not in handled and not remark.body.startswith("/adwnb")]


def _quoted(remark: Remark) -> str:
    place = ":".join(str(part) for part in (remark.path, remark.line) if part)
    return f"{remark.author}{f' on {place}' if place else ''}:\n{remark.body}"
