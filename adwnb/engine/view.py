"""The run as an agent call's gates see it."""

from pathlib import Path

from adwnb.engine.checking import DEFAULT, run_commands, run_set
from adwnb.engine.session import Session
from adwnb.journal.step import Step
from adwnb.schema.checks import CheckResult
from adwnb.schema.events import CallStarted


class CallView:
    def __init__(self, session: Session, step: Step, call: CallStarted) -> None:
        self._session, self._step, self._call = session, step, call
        self.id = session.run_id
        self.task = session.record.start.task
        self.worktree: Path = session.worktree.path
        self.tree_before = self._with_others_work(call.tree)

    @property
    def changed_files(self) -> list[str]:
        return list(self._session.repository.changes(self.tree_before, self._session.worktree.snapshot()))

    @property
    def renamed_files(self) -> dict[str, str]:
        return self._session.repository.renames(self.tree_before, self._session.worktree.snapshot())

    @property
    def earlier_files(self) -> list[str]:
        calls = {name: call for step in self._session.record.steps.values() for name, call in step.calls.items()}
        first = self._call
        while first.continues:
            first = calls[first.continues]
        return list(self._session.repository.changes(first.tree, self.tree_before))

    @property
    def follows_hand_edit(self) -> bool:
        writers = [step for step in self._session.record.top if step.wrote and step.end]
        return bool(writers) and writers[-1].is_hand_edit

    def diff(self) -> str:
        return self._session.repository.diff(self._session.record.start.base_tree, self._session.worktree.snapshot())

    def run_check(self, command: str | None = None) -> CheckResult:
        if command is None:
            return run_set(self._session, self._step, DEFAULT)
        return run_commands(self._session, self._step, command, [command])

    def _with_others_work(self, tree: str) -> str:
        """What a person or another step changed while this call lay interrupted is not the agent's to answer for."""
        repository, began = self._session.repository, self._step.called_at[self._call.conversation]
        for other in self._session.record.top:
            if other.started_at > began and other.wrote and other.end:
                tree = repository.overlay(tree, other.end.tree, repository.changes(other.start.tree, other.end.tree))
        return tree
