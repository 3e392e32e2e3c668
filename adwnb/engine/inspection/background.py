"""Finding the diff, the gates and the transcript behind a result, for its display."""

from functools import partial
from pathlib import PurePosixPath

from adwnb.engine.inspection.transcripts import gates_of, transcript_of
from adwnb.engine.session import Session
from adwnb.journal.step import Step
from adwnb.schema.envelopes import Change, Review
from adwnb.schema.events import CallStarted
from adwnb.schema.results import Result
from adwnb.ui import origins


def note_origin(session: Session, value: object) -> None:
    if isinstance(value, Result) and (step := session.record.steps.get(value.phase_id)):
        origins.note(value, partial(_background, session, step))


def _background(session: Session, step: Step, value: Result) -> origins.Background:
    calls, diff = _calls_behind(step, value), ""
    if isinstance(value, Review):
        diff = session.repository.diff(session.record.start.base_tree, value.tree)
    elif isinstance(value, Change):
        diff = session.repository.diff(calls[0].tree if calls else step.start.tree, value.tree)
    return origins.Background(
        diff, gates_of(session.journal, calls), transcript_of(session.folder, calls), session.folder
    )


def _calls_behind(step: Step, value: Result) -> list[CallStarted]:
    """The call that gave this very answer, or else all that the step made."""
    calls, plain = list(step.calls.values()), value.model_dump(mode="json")
    answers = {key: stored.value for key, stored in step.memory.items()}
    return [call for call in calls if answers.get(PurePosixPath(call.conversation).stem) == plain] or calls
