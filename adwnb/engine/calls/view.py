"""The run as an agent call's gates see it."""

from pathlib import Path

from adwnb.engine.checking import check_set, main_sets, on_record
from adwnb.engine.session import Session
from adwnb.journal.step import Step
from adwnb.schema.checks import CheckResult
from adwnb.schema.events import CallStarted


class CallView:
    def __init__(self, session: Session, step: Step, call: CallStarted) -> None:
        self._session, self._step, self._call = session, step, call
        self.id = session.run_id
        self.task = session.record.start.brief
        self.worktree: Path = session.worktree.path
        self.tree_before = self._with_others_work(call.tree)

    @property
    def changed_files(self) -> list[str]:
        return list(self._session.repository.changes(self.tree_before, self._session.worktree.snapshot()))

    @property
    def renamed_files(self) -> dict[str, str]:
        return self._session.repository.renames(self.tree_before, self._session.worktree.snapshot())

    @property
    def first_call(self) -> CallStarted:
        """The call that began this conversation."""
        calls = {name: call for step in self._session.record.steps.values() for name, call in step.calls.items()}
        first = self._call
        while first.continues:
            first = calls[first.continues]
        return first

    @property
    def earlier_files(self) -> list[str]:
        return list(self._session.repository.changes(self.first_call.tree, self.tree_before))

    @property
    def follows_hand_edit(self) -> bool:
        return self._session.record.follows_hand_edit

    def diff(self) -> str:
        return self._session.repository.diff(self._session.record.start.base_tree, self._session.worktree.snapshot())

    def run_check(self, command: str | None = None) -> CheckResult:
        session = self._session
        checks = check_set(session, command, [command]) if command else check_set(session, main_sets(session.config)[0])
        return on_record(session, self._step, checks, checks.quickly)

    def _with_others_work(self, tree: str) -> str:
        """What a person or another step changed while this call lay interrupted is not the agent's to answer for."""
        repository, began = self._session.repository, self._step.called_at[self._call.conversation]
        for other in self._session.record.top:
            if other.started_at > began and other.wrote and other.end:
                tree = repository.overlay(tree, other.end.tree, repository.changes(other.start.tree, other.end.tree))
        return tree
