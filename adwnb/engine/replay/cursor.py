"""Deciding what a call means for a run that already has steps. docs/rerunning.md gives the rules as users see them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from adwnb.engine.replay.invocation import Invocation
from adwnb.engine.replay.renewal import is_outdated
from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.schema.errors import Paused, UsageError
from adwnb.schema.wording import listing
from adwnb.ui.kernel import Cell


@dataclass(frozen=True)
class Move:
    """`renew` runs a finished step again as a new one, on the present tree. Only `append` has no step."""

    action: Literal["append", "replay", "continue", "renew", "rewind"]
    step: Step | None = None
    reason: str = ""
    spared: tuple[Step, ...] = ()
    """Later steps that a rewind leaves standing. They changed no file."""


APPEND = Move("append")


class Cursor:
    """Which steps a handle's calls have reached.

    Only a handle that is `in_order` may rewind. An opened one never is, and a started one is from when it calls the
    run's first step. Until then it acts on the present state, and the steps that it adds are `aside`.
    """

    def __init__(self, record: Record, changed_command: Callable[[Step], str | None], *, opened: bool) -> None:
        self._record = record
        self._changed_command = changed_command
        self._opened = opened
        self.in_order = not opened and all(step.start.inherited for step in record.order)
        self._reached: dict[Step, Invocation] = {}
        self._made_aside: list[Step] = []
        self._ran_ahead: list[Step] = []
        self._previous: Step | None = None
        self._cell_ids_hold = True
        self._execution = ""
        self._in_execution: list[Step] = []

    def locate(self, call: Invocation, cell: Cell | None, *, from_top: bool) -> Move:
        if cell is None or cell.execution != self._execution:
            self._execution, self._in_execution = cell.execution if cell else "", []
        self.in_order |= from_top and not self._opened
        same_key = [step for step in self._record.order if step.key == call.key]
        own = [step for step in same_key if cell and step.cell == cell.id and step not in self._in_execution]
        if not self.in_order:  # a changed call was appended, so its cell has several steps
            own.sort(key=lambda step: not call.equals(step))
        if own and self.in_order and self.call_of(own[0]):
            return self._compare(call, own[0], in_order=True)
        meant = own or self._candidates(call, same_key)
        move = self._reach_for(call, meant[0], cell) if meant else APPEND
        return self._unfinished_business(call, same_key) if move is APPEND else move

    def reach(self, step: Step, call: Invocation, cell: Cell | None) -> None:
        # A rewind can bring back the step that this one renewed.
        self._reached |= dict.fromkeys(step.versions(), call)
        self._previous = step
        if cell:
            self._in_execution.append(step)
        if step.aside and not step.end:
            self._made_aside.append(step)

    def call_of(self, step: Step) -> Invocation | None:
        """The call that reached this step, if one has."""
        return next((self._reached[version] for version in step.versions() if version in self._reached), None)

    def adopted(self) -> list[Step]:
        """The steps that looked like a jump ahead, and were cells inserted at the top."""
        return [step for step in self._made_aside if self.in_order and step.aside and not step.evidence]

    def last_reached(self) -> str | None:
        """The step after which a new one belongs in the notebook's order."""
        order = self._record.order
        in_cell = [step for step in self._in_execution if step in order]
        reached = in_cell or [step for step in order if self._opened or self.call_of(step) or step.start.inherited]
        return reached[-1].id if reached else None

    def called_so_far(self) -> list[Step]:
        """The steps before the first that the notebook has yet to call again."""
        steps = self._record.top
        ahead = [s for s in steps if self.in_order and not (self.call_of(s) or s.aside or s.is_hand_edit)]
        return steps[: steps.index(ahead[0])] if ahead else steps

    def require_whole_run(self) -> None:
        """Refuse to conclude while the tree holds work that the notebook does not ask for, or has not finished."""
        for step in self._ran_ahead:
            if step.superseded and not any(
                (other.key, other.cell) == (step.key, step.cell) for other in self._record.order
            ):
                raise UsageError(f"A rewind undid {step.name} after its cell had run. Run that cell again.")
        for step in self._record.order:
            called = self.call_of(step) or not self.in_order or step.aside
            if _wrote(step) and not called:
                raise _no_longer_called([step])
            if called and not step.end and not step.start.concludes:
                if step.waiting:
                    raise Paused(f"{step.name} still waits for a decision. Run its cell again.")
                if step.wrote:
                    raise UsageError(f"{step.name} was cut short. Run its cell again, or {_dropping(step)}.")

    def _ahead(self) -> list[Step]:
        """The steps that follow the previous call's."""
        order = self._record.order
        passed = [index + 1 for index, step in enumerate(order) if self._previous in list(step.versions())]
        return order[max(passed, default=0) :]

    def _candidates(self, call: Invocation, same_key: list[Step]) -> list[Step]:
        """Steps ahead come first. One that was passed over, or made aside, is meant only by the very same call."""
        if self._opened:
            return []
        ahead, free = self._ahead(), [step for step in same_key if not self.call_of(step)]
        found = [step for step in free if call.equals(step) or (not step.aside and (step in ahead or _wrote(step)))]
        return sorted(found, key=lambda step: step not in ahead)

    def _reach_for(self, call: Invocation, step: Step, cell: Cell | None) -> Move:
        order, same = self._record.order, call.equals(step)
        skipped = [other for other in order[: order.index(step)] if not (self.call_of(other) or other.aside)]
        writers = [other for other in skipped if _wrote(other)]
        own = cell is not None and step.cell == cell.id
        if cell and step.cell and not own:
            if self._cell_ids_hold and (writers or not same):
                return APPEND
            self._cell_ids_hold = False  # this is another copy of the notebook
        self._cell_ids_hold |= own
        if not (self.in_order or self._opened or step.aside):
            # Nobody jumps over one cell to work that is done: that cell was deleted.
            first_deleted = len(skipped) == 1 and step.wrote and step.end is not None and not step.evidence
            self.in_order = (not writers or first_deleted) if same else not skipped and (own or not self._reached)
        if not self.in_order:
            return self._compare(call, step, in_order=False) if own or (same and step.aside) else APPEND
        if not own and self._looks_inserted(call, step, skipped):
            return APPEND
        # A cell that was inserted in a live kernel has its step at the end, since a kernel cannot see where cells are.
        misplaced = own or step.aside or any(other.start.concludes for other in skipped)
        if writers and not (same and misplaced):
            raise _no_longer_called(writers)
        if self._difference(call, step):
            self._ran_ahead += [other for other in order[order.index(step) :] if other.wrote and self.call_of(other)]
        return self._compare(call, step, in_order=True)

    def _looks_inserted(self, call: Invocation, step: Step, skipped: list[Step]) -> bool:
        """Of two readings, an inserted cell or deleted ones, take the first where it can undo or repeat nothing."""
        ahead = self._ahead()
        writers = any(_wrote(other) for other in skipped if other in ahead)
        only_looks = step.start.kind == "code" and not (step.wrote or step.children or call.definition.concludes)
        return writers and not step.aside and (only_looks or not call.equals(step))

    def _compare(self, call: Invocation, step: Step, *, in_order: bool) -> Move:
        if reason := self._difference(call, step):
            return Move("rewind", step, reason) if in_order else APPEND
        if not step.end:
            return Move("continue", step)
        outdated = is_outdated(self._record, step, in_order=in_order)
        return Move("renew" if outdated else "replay", step)

    def _difference(self, call: Invocation, step: Step) -> str | None:
        if call.redo:
            return "you passed redo=True"
        if not call.equals(step):
            return f"its {'arguments' if step.start.function == call.definition.identity else 'function'} changed"
        source = self._changed_command(step)
        return f"{source} changed" if source else None

    def _unfinished_business(self, call: Invocation, same_key: list[Step]) -> Move:
        """A call that would append instead takes up a step that was cut short, or redoes one that a person refused."""
        for step in reversed(same_key):
            if not step.end and not self._difference(call, step):
                return Move("continue", step)
            if call.redo and step.rejected_by == "person":
                return Move("rewind", step, "you passed redo=True")
        return APPEND


def _wrote(step: Step) -> bool:
    return any(version.wrote for version in step.versions())


def _no_longer_called(steps: list[Step]) -> UsageError:
    return UsageError(
        f"{listing([step.name for step in steps])} changed the tree earlier in this run, and is no longer called. "
        f"Run that cell first (it replays at no cost), {_dropping(steps[0])}, or start afresh with new=True."
    )


def _dropping(step: Step) -> str:
    return f"drop it and all after it with run.rewind({step.name!r})"
