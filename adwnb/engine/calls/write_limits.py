"""Holding an agent to the files that it may write, judged on trees."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pathspec import GitIgnoreSpec

from adwnb.engine import asking, checkout
from adwnb.engine.calls.protection import protected_changes
from adwnb.engine.calls.view import CallView
from adwnb.engine.session import Session
from adwnb.github.markdown import fenced
from adwnb.journal.conversation import Conversation
from adwnb.journal.step import Step
from adwnb.schema.approvals import Decision
from adwnb.schema.gates import GateReport
from adwnb.schema.text import clip
from adwnb.schema.wording import listing

_PROTECTED = (
    "is protected, so this change was rolled back. Leave it out of changed_files. "
    "If the task cannot be done without it, make the change again, and a person will be asked"
)


@dataclass(frozen=True)
class WriteLimits:
    """`writes` are the globs that `command` is limited to, if it is."""

    session: Session
    step: Step
    command: str
    writes: Sequence[str] | None
    view: CallView
    conversation: Conversation

    def roll_back(self) -> GateReport:
        """Take out of the worktree what the call should not have written, and report it."""
        session, before, report = self.session, self.view.tree_before, GateReport("write_limits")
        tree = session.worktree.snapshot()
        faults = {path: note for path in self.view.changed_files if (note := self._fault(path))}
        protected = [path for path in protected_changes(session, before, tree) if path not in faults]
        if faults or protected:
            ref = checkout.keep(session, tree)
            self._withhold(protected, tree)
            session.worktree.restore(session.repository.overlay(tree, before, [*faults, *protected]))
        if faults:
            session.notice(f"/{self.command}: rolled back {listing(list(faults))}. It is kept in {ref}.", "warning")
        for path, note in faults.items():
            report.check(path, False, f"{note}, so this change was rolled back")
        return report

    def enforce(self, claimed: Collection[str]) -> GateReport:
        """Roll back, and then put to a person the protected files that the task names or the agent insists on."""
        report, withheld, attempt = self.roll_back(), self._withheld, self._attempt
        wanted = [
            path
            for path, entry in withheld.items()
            if entry["last"] == attempt or entry.get("agreed") or path in claimed
        ]
        start = self.session.record.start
        task = start.issue.vouched if start.issue else start.task
        asked = [path for path in wanted if withheld[path]["first"] < attempt or _names(task, path)]
        for path in sorted(set(wanted) - set(asked)):
            report.check(path, False, _PROTECTED)
        if asked:
            decision = self._ask(asked)
            for path in asked:
                note = str(decision) if decision.passed else f"is protected, and was rolled back. {decision}"
                report.check(path, decision.passed, note)
        return report

    def _fault(self, path: str) -> str:
        if self.writes is not None and not GitIgnoreSpec.from_lines(self.writes).match_file(path):
            return f"/{self.command} " + (f"may write only {', '.join(self.writes)}" if self.writes else "is read-only")
        place = self.view.worktree / path
        if place.is_symlink() and (place.readlink().is_absolute() or self._leaves_the_tree(path)):
            return "is a link that leads out of the project"
        return ""

    def _leaves_the_tree(self, path: str) -> bool:
        try:
            return not (self.view.worktree / path).resolve().is_relative_to(self.view.worktree.resolve())
        except RuntimeError:  # a loop
            return True

    @property
    def _attempt(self) -> int:
        return self.conversation.prompts.count("gate")

    @property
    def _withheld(self) -> dict[str, dict[str, Any]]:
        """For each protected path: the tree that has the agent's version, and the attempts that wrote it."""
        return dict(self.conversation.recall(f"withheld:{self.conversation.name}") or {})

    def _withhold(self, paths: list[str], tree: str, **facts: object) -> None:
        withheld = self._withheld
        for path in paths:
            entry = withheld.get(path, {"first": self._attempt})
            withheld[path] = entry | {"tree": tree, "last": self._attempt} | facts
        if paths:
            self.conversation.remember(**{f"withheld:{self.conversation.name}": withheld})

    def _ask(self, paths: list[str]) -> Decision:
        """While the run waits, the change is in neither the worktree nor the branch."""
        repository, worktree = self.session.repository, self.session.worktree
        proposed = self.view.tree_before
        for path in paths:
            proposed = repository.overlay(proposed, self._withheld[path]["tree"], [path])
        diff = clip(repository.diff(self.view.tree_before, proposed), 200_000)
        prompt = f"May the agent change {listing(paths)}? Protected files steer agents and judge their work."
        text = fenced(diff, "diff")
        decision = asking.ask(
            self.session, self.step, proposed, "question", prompt, text, needs_person=True
        ).unless_rejected()
        self._withhold(paths, proposed, agreed=decision.passed)
        if decision.passed:
            worktree.restore(repository.overlay(worktree.snapshot(), proposed, paths))
        return decision


def _names(task: str, path: str) -> bool:
    return path.rpartition("/")[2].lower() in task.lower()
