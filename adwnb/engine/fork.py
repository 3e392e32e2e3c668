"""A new run that begins with another's earlier steps."""

import shutil

from adwnb.engine import steps
from adwnb.engine.opening import free_branch
from adwnb.engine.replay.rewind import undone_by_rewind
from adwnb.engine.session import Session
from adwnb.journal.journal import Journal
from adwnb.journal.runs import find_journal
from adwnb.journal.step import Step
from adwnb.schema import events
from adwnb.schema.base import now
from adwnb.schema.errors import UsageError
from adwnb.schema.names import digest

# What was spent or measured stays with the run that did it, so that the history counts it once.
_NOT_SHARED = (events.ModelCalled, events.ToolCalled, events.GateChecked, events.ChecksRan, events.Logged)
_NOT_ABOUT_THE_FORK = (
    events.PhaseBound,
    events.PhaseAdopted,
    events.Forked,
    events.Pushed,
    events.PullRequestOpened,
    events.RunStopped,
    events.PhasesSuperseded,
)


def steps_before(session: Session, at: Step) -> list[Step]:
    undone = undone_by_rewind(session.record, at)
    return [step for step in session.record.top if step not in undone]


def fork(session: Session, shared: list[Step], name: str) -> Session:
    """The fork that has the steps `shared`. It is the same one for the same steps and `name`."""
    shared = [step for step in shared if not step.start.observes and (step.end or step.wrote)]
    if cut_short := next((step for step in shared if not step.end), None):
        raise UsageError(f"{cut_short.name} has not finished. Run its cell again, or fork at={cut_short.name!r}.")
    point = shared[-1].id if shared else None
    run_id = f"{session.run_id[:56]}-{digest(session.run_id, point, name)[:6]}"
    journal = find_journal(session.folder.parent, run_id) or _begin(session, run_id, shared, name)
    child = Session(session.repository, journal, session.approvals)
    child.functions = session.functions
    return child


def record_present_state(session: Session) -> None:
    """So that a fork gets hand edits too. Inside a phase the lock is held and that is done."""
    if not getattr(session.local, "phase", None):
        with session.locked():
            steps.account_for_changes(session)


def _begin(session: Session, run_id: str, shared: list[Step], name: str) -> Journal:
    folder, start = session.folder.with_name(run_id), session.record.start
    phase_ids = {inner.id for step in shared for inner in step.family()}
    for kept in ("workflow", "checks", *(f"agents/{phase_id}" for phase_id in phase_ids)):
        if (session.folder / kept).is_dir():
            shutil.copytree(session.folder / kept, folder / kept, dirs_exist_ok=True)
    own = {"run_id": run_id, "at": now(), "parent": session.run_id, "fork_name": name or None}
    own["branch_name"] = free_branch(session.repository, start.task, run_id)
    inherited = [_as_inherited(event) for event in session.journal.events() if _is_shared(event, phase_ids)]
    return Journal.create(folder, start.model_copy(update=own), inherited)


def _is_shared(event: events.Event, phase_ids: set[str]) -> bool:
    if isinstance(event, (events.RunStarted, events.BaseChecked, *_NOT_SHARED, *_NOT_ABOUT_THE_FORK)):
        return False
    return not isinstance(event, events.InPhase) or event.phase_id in phase_ids


def _as_inherited(event: events.Event) -> events.Event:
    """Set aside, a shared step replays for the very same call, and is otherwise neither missed nor rewound."""
    if not isinstance(event, events.PhaseStarted):
        return event
    return event.model_copy(update={"inherited": True, "aside": not event.parent, "cell": None})
