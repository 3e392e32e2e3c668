"""The handle on a run that notebooks hold."""

from pathlib import Path

from adwnb.engine import checkout, steps
from adwnb.engine.adoption import adopt
from adwnb.engine.baseline import check_base
from adwnb.engine.calls.dry_run import NOTHING_ACCEPTED
from adwnb.engine.calls.graphs import has_changed
from adwnb.engine.evidence import latest_evidence
from adwnb.engine.finish import finish
from adwnb.engine.fork import fork, record_present_state, steps_before
from adwnb.engine.inspection.request_view import for_display
from adwnb.engine.inspection.timeline import timeline_of
from adwnb.engine.inspection.transcripts import gates_of, transcript_of
from adwnb.engine.launch import current_launch
from adwnb.engine.publishing import issue_thread
from adwnb.engine.questions import ask, conversation_of
from adwnb.engine.replay.cursor import Cursor
from adwnb.engine.replay.rewind import rewind
from adwnb.engine.sandboxing import settle_sandbox
from adwnb.engine.session import Session
from adwnb.journal.runs import open_journal
from adwnb.journal.step import Step
from adwnb.schema.approvals import Request
from adwnb.schema.attempts import Attempt, Attempts
from adwnb.schema.envelopes import Answer, Change
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.inspection import Gates, Timeline, Transcript
from adwnb.schema.results import Evidence, Outcome
from adwnb.schema.state import State
from adwnb.schema.wording import listing
from adwnb.ui.diff_text import Diff
from adwnb.ui.kernel import current_cell


class Run:
    """Made by `adw.start` or `adw.open`, and passed to each phase."""

    def __init__(self, session: Session, *, opened: bool = False) -> None:
        self.session = session
        self.cursor = Cursor(session.record, self._changed_command, opened=opened)
        self.id = session.run_id
        self.task = session.record.start.brief
        self.workflow = session.record.start.workflow
        self.repo: Path = session.repository.root
        self.folder: Path = session.folder
        self.worktree: Path = session.worktree.path
        self._forked_by_cell: dict[tuple[str, str], list[Step]] = {}

    @classmethod
    def made_ready(cls, session: Session) -> "Run":
        """The handle, once the worktree is there and the base commit is checked."""
        settle_sandbox(session)
        with session.locked():
            checkout.catch_up(session)
            checkout.provide(session)
            session.write_state()
            issue_thread.announce(session)
            check_base(session)
        return cls(session)

    @property
    def state(self) -> State:
        return self._fresh().state

    @property
    def evidence(self) -> list[Evidence]:
        """The last verdict of each kind, with the tree that it is about."""
        return latest_evidence(self._fresh().record)

    @property
    def request(self) -> Request | None:
        """What the run waits for a person to decide."""
        request = self._fresh().record.request
        return for_display(self.session, request) if request else None

    @property
    def timeline(self) -> Timeline:
        """Each step with its owner, time and cost, and which evidence is stale. A notebook shows this for the run."""
        return timeline_of(self.session)

    @property
    def gates(self) -> Gates:
        """What each gate made of each answer."""
        session = self._fresh()
        return gates_of(session.journal, (call for step in session.record.live for call in step.calls.values()))

    def transcript(self, phase: str | None = None) -> Transcript:
        """The conversations of that phase and those inside it, or of the whole run."""
        record = self._fresh().record
        named = record.steps | {step.name: step for step in record.live}
        if phase and phase not in named:
            raise UsageError(f"Run {self.id} has no phase {phase!r}. {suggest(str(phase), named)}")
        chosen = named[phase].family() if phase else record.live
        return transcript_of(self.folder, (call for step in chosen for call in step.calls.values()))

    def diff(self) -> str:
        """The whole change so far, from the base commit to the files in the worktree."""
        session = self._fresh()
        return Diff(session.repository.diff(session.record.start.base_tree, checkout.present_tree(session)))

    def finish(
        self, accepted: bool = True, reason: str = "", *, name: str | None = None, redo: bool = False
    ) -> Outcome:
        """Bring stale evidence up to date, and accept the run if all of it holds. Otherwise raises `Rejected`."""
        if isinstance(accepted, str):
            raise UsageError(f"accepted must be True or False, not {accepted!r}.")
        if self.session.record.start.dry_run:
            accepted, reason = False, NOTHING_ACCEPTED
        outcome = finish(self, bool(accepted), reason, name=name, redo=redo)
        if (launch := current_launch()) and launch.run_id == self.id:
            launch.receipt.touch()
        return outcome

    def fork(self, at: str | None = None, *, name: str = "") -> "Run":
        """A new run, with its own worktree, that has this one's phases before `at`, or else all that have been called.

        It is the same fork each time, unless `name` differs.
        """
        session, cell = self.session, current_cell()
        record_present_state(session)
        shared = steps_before(session, self._step_named(at)) if at else self.cursor.called_so_far()
        if cell and not at:  # later cells may have run by the time that this one runs again
            earlier = self._forked_by_cell.setdefault((cell.id, name), shared)
            shared = self._forked_by_cell[cell.id, name] = (
                shared if any(step.superseded for step in earlier) else earlier
            )
        child = self.made_ready(fork(session, shared, str(name)))
        session.notice(f"Fork {child.id} has {listing([step.name for step in shared], 12) or 'no phase'} of this run.")
        return child

    def adopt(self, winner: "Attempts | Attempt | Run | str", *, name: str | None = None, redo: bool = False) -> Change:
        """Carry on with the tree and commits of an attempt, a fork or a run id. Of `Attempts` it takes the best."""
        chosen = winner.best if isinstance(winner, Attempts) else winner
        run_id = chosen.id if isinstance(chosen, Run) else getattr(chosen, "run_id", chosen)
        other = Session(self.session.repository, open_journal(self.folder.parent, run_id))
        record_present_state(other)
        return adopt(self, other.run_id, other.record.commit, name=name, redo=redo)

    def ask(self, question: str, phase: str | None = None, *, model: str | None = None, redo: bool = False) -> Answer:
        """Ask the agent of that phase, or of the last one, in its own conversation. It changes nothing."""
        if not str(question).strip():
            raise UsageError("The question is empty.")
        record = self._fresh().record
        step = self._step_named(phase, record.live) if phase else None
        return ask(self, question, conversation_of(record, step), model=model, redo=redo)

    def rewind(self, to: str) -> None:
        """Go back to where the phase named `to` began. It and all later ones are superseded, and their work kept."""
        with self.session.locked():
            steps.account_for_changes(self.session)
            rewind(self.session, self._step_named(to), "you asked for it")
            self.session.write_state()

    def __repr__(self) -> str:
        return str(self.state)

    def _repr_html_(self) -> str | None:
        return self.timeline._repr_html_()

    def _fresh(self) -> Session:
        self.session.journal.refresh()
        return self.session

    def _step_named(self, name: str, among: list[Step] | None = None) -> Step:
        named = {step.name: step for step in among or self.session.record.top}
        if name not in named:
            raise UsageError(f"Run {self.id} has no phase {name!r}. {suggest(name, named)}")
        return named[name]

    def _changed_command(self, step: Step) -> str | None:
        calls = [call for inner in step.family() for call in inner.calls.values()]
        for call in calls:
            if self.session.commands.get(call.command).fingerprint != call.fingerprint:
                return f"the command /{call.command}"
            if call.graph and has_changed(self.session, call.graph):
                return f"the graph {call.graph.source}"
        return None
