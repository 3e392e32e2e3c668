"""What a journal's events add up to."""

from collections import Counter
from typing import TypeVar

from pydantic import BaseModel

from adwnb.journal.step import Step
from adwnb.schema import events
from adwnb.schema.approvals import Request
from adwnb.schema.state import Status
from adwnb.schema.usage import Usage

M = TypeVar("M", bound=BaseModel)
BUILDING = ("implement", "patch", "fix")


class Record:
    def __init__(self, start: events.RunStarted) -> None:
        self.start = start
        self.config = start.config
        self.config_at = 0
        self.sandbox: events.SandboxChosen | None = None
        self.failing_at_base: dict[str, list[str]] = {}
        """Test ids, by each check set that has run on the base commit."""
        self.tree = start.base_tree
        """The worktree's tree when it was last recorded."""
        self.commit = start.base_commit
        """Where the branch is. Its tree differs from `tree` only by the work of an open step."""
        self.commit_trees = {start.base_commit: start.base_tree}
        self.steps: dict[str, Step] = {}
        self.stopped: events.RunStopped | None = None
        self.model_calls: Counter[str] = Counter()
        """By conversation."""
        self.attempts: list[str] = []
        """The forks that spend this run's budget."""
        self.pull_request_wanted_at = 0
        self.pushed: events.Pushed | None = None
        self.pull_request: events.PullRequestOpened | None = None
        self.tokens = 0
        self.known_usd = 0.0
        self.cost_is_known = True
        self.position = 0

    @property
    def live(self) -> list[Step]:
        """The steps that no rewind has superseded, nested ones too, oldest first."""
        return [step for step in self.steps.values() if not step.superseded]

    @property
    def top(self) -> list[Step]:
        """The live steps that are not inside another, oldest first."""
        return [step for step in self.live if not step.parent]

    @property
    def order(self) -> list[Step]:
        """The steps that cells call, in the notebook's order, which an inserted cell makes differ from time's."""
        ids: list[str] = []
        for start in (step.start for step in self.top if not (step.is_hand_edit or step.start.observes)):
            if start.replaces in ids:
                ids[ids.index(start.replaces)] = start.phase_id
            elif start.after in ids:
                ids.insert(ids.index(start.after) + 1, start.phase_id)
            else:
                ids.insert(len(ids) if start.after else 0, start.phase_id)
        return [self.steps[phase_id] for phase_id in ids]

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been paid for or changed yet."""
        return not self.model_calls and self.tree == self.start.base_tree

    @property
    def follows_hand_edit(self) -> bool:
        """Whether the last finished step that changed the tree was a person's."""
        writers = [step for step in self.live if step.wrote and step.end]
        return bool(writers) and max(writers, key=lambda step: step.wrote_at).is_hand_edit

    @property
    def wants_pull_request(self) -> bool:
        return bool(self.start.issue or self.pull_request_wanted_at or self.pushed)

    @property
    def sandbox_waived(self) -> bool:
        return bool(self.sandbox and self.sandbox.waiver)

    @property
    def cost_usd(self) -> float | None:
        return self.known_usd if self.cost_is_known else None

    @property
    def request(self) -> Request | None:
        """What the run waits on."""
        step = self._latest
        if step is None or not step.waiting:
            return None
        return next((inner.request for inner in reversed(list(step.family())) if inner.request), None)

    @property
    def standing(self) -> tuple[Status, str, Step | None]:
        """The run's status, the reason for it, and the step that it rests on."""
        step = self._latest
        if self.stopped:
            return self.stopped.status, self.stopped.reason, step
        if step and step.stop:
            return step.stop.status, step.stop.reason, step
        if step and step.end and step.rejected_by:
            return "rejected", step.end.reason, step
        if finish := self._acceptance():
            return "accepted", finish.result.value["reason"], self.steps[finish.phase_id]
        return "running", "", step

    @property
    def _latest(self) -> Step | None:
        """The step that was last at work, unless an earlier one still waits for a person."""
        steps = self.order
        active = max(steps, key=lambda step: max(step.started_at, step.ended_at), default=None)
        if active and active.end and not active.rejected_by and not self._acceptance():
            return next((step for step in reversed(steps) if step.waiting), active)
        return active

    def _acceptance(self) -> events.PhaseFinished | None:
        """The end of `finish`, if all since has only looked at the tree and found nothing wrong."""
        for step in reversed(self.top):
            evidence = step.evidence
            if evidence and (evidence.kind, evidence.subject) == ("outcome", "finish"):
                return step.end if evidence.tree == self.tree and step.ended_at > self.config_at else None
            if (step.rejected_by and not step.start.observes) or (evidence and not evidence.holds):
                break
        return None

    def last_call(self, *commands: str, phase_id: str | None = None) -> events.CallStarted | None:
        """The latest finished call of one of `commands`, or of any in the phase `phase_id`."""
        calls = [call for step in self.live for call in step.calls.values() if step.has_answered(call)]
        return next((call for call in reversed(calls) if call.command in commands or call.phase_id == phase_id), None)

    def latest(self, result_type: type[M], among: list[Step] | None = None) -> M | None:
        """The latest result of exactly this type."""
        steps = sorted(self.live if among is None else among, key=lambda step: step.ended_at)
        found = [step.end.result for step in steps if step.end and step.end.result.model == result_type.__name__]
        return result_type.model_validate(found[-1].value) if found else None

    def apply(self, event: events.Event) -> None:
        self.position += 1
        match event:
            case events.ConfigReloaded():
                self.config, self.config_at, self.failing_at_base = event.config, self.position, {}
            case events.BaseChecked():
                self.failing_at_base[event.check] = [test.id for test in event.tests if test.outcome == "failed"]
            case events.SandboxChosen():
                self.sandbox = event
            case events.PullRequestWanted():
                self.pull_request_wanted_at = self.position
            case events.Pushed():
                self.pushed = event
            case events.PullRequestOpened():
                self.pull_request = event
            case events.RunStopped():
                self.stopped = event
            case events.PhasesSuperseded():
                for phase_id in event.phase_ids:
                    self.steps[phase_id].superseded = True
                self.tree, self.commit = event.tree, event.commit
            case events.PhaseStarted():
                self._open(event)
            case events.InPhase():
                self._apply_to(self.steps[event.phase_id], event)

    def _open(self, event: events.PhaseStarted) -> None:
        parent = self.steps[event.parent] if event.parent else None
        if parent:
            self._move_tree(parent, event.tree)
        replaces = self.steps[event.replaces] if event.replaces else None
        step = Step(event, self.position, self.commit, parent, event.cell, event.aside, replaces)
        self.steps[event.phase_id] = step
        if parent:
            parent.children.append(step)
        self.stopped = None

    def _apply_to(self, step: Step, event: events.InPhase) -> None:
        match event:
            case events.PhaseBound():
                step.cell = event.cell
            case events.PhaseAdopted():
                step.aside = False
            case events.PhaseStopped():
                step.stop, step.ended_at = event, self.position
                self._move_tree(step, event.tree)
            case events.PhaseResumed():
                step.stop, step.ended_at, self.stopped = None, self.position, None
            case events.PhaseFinished():
                step.end, step.ended_at, step.stop = event, self.position, None
                self._move_tree(step, event.tree)
                self.commit = event.commit
                self.commit_trees.setdefault(event.commit, event.tree)
            case events.TreeReset():
                self._move_tree(step, event.tree)
                self.commit = event.commit
                self.commit_trees.setdefault(event.commit, event.tree)
            case events.Forked():
                self.attempts.append(event.run_id)
            case events.Remembered():
                step.memory[event.key] = event.result
            case events.CallStarted():
                step.calls[event.conversation] = event
                step.called_at[event.conversation] = self.position
            case events.ModelCalled():
                step.model_calls += 1
                self.model_calls[event.conversation] += 1
                self._spend(event.usage)
            case events.ApprovalRequested():
                step.request = event.request
            case events.ApprovalDecided():
                step.request = None
                step.decisions[event.request_id] = event.decision

    def _move_tree(self, author: Step, tree: str) -> None:
        if tree != self.tree:
            self.tree = tree
            for step in author.lineage():
                step.wrote_at = self.position

    def _spend(self, usage: Usage) -> None:
        self.tokens += usage.tokens
        self.known_usd += usage.cost_usd or 0.0
        self.cost_is_known &= usage.cost_usd is not None
