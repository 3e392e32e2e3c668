"""Deciding what a call means for a run that already has steps. docs/rerunning.md gives the rules as users see them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from adwnb.engine.invocation import Invocation
from adwnb.engine.renewal import is_outdated
from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.schema.base import listing
from adwnb.schema.errors import Paused, UsageError
from adwnb.ui.kernel import Cell


@dataclass(frozen=True)
class Move:
    """`renew` runs a finished step again as a new one, on the present tree. Only `append` has no step."""

    action: Literal["append", "replay", "continue", "renew", "rewind"]
    step: Step | None = None
    reason: str = ""


APPEND = Move("append")


class Cursor:
    """Which steps a handle's calls have reached.

    A handle that goes through the notebook in order may rewind. One that was opened, or whose first call jumped
    ahead, is `adrift`: it acts on the present state.
    """

    def __init__(self, record: Record, changed_command: Callable[[Step], str | None], *, opened: bool) -> None:
        self._record = record
        self._changed_command = changed_command
        self.opened = opened
        self._adrift = opened
        self._reached: set[str] = set()
        self._cell_ids_hold = False
        self._execution = ""
        self._in_execution: list[Step] = []

    def locate(self, call: Invocation, cell: Cell | None, *, from_top: bool) -> Move:
        if cell is None or cell.execution != self._execution:
            self._execution, self._in_execution = cell.execution if cell else "", []
        same_key = [step for step in self._record.order if step.key == call.key and step not in self._in_execution]
        own = [step for step in same_key if cell and step.cell == cell.id]
        if own and self._has_reached(own[0]):
            return self._compare(call, own[0], in_order=True)
        ahead = own or [step for step in same_key if self._could_mean(call, step)]
        move = self._reach_for(call, ahead[0], cell, from_top) if ahead else APPEND
        return self._unfinished_business(call, same_key) if move is APPEND else move

    def reach(self, step: Step, cell: Cell | None) -> None:
        self._reached.add(step.id)
        if cell:
            self._in_execution.append(step)

    def last_reached(self) -> str | None:
        """The step after which a new one belongs in the notebook's order."""
        order = self._record.order
        in_cell = [step for step in self._in_execution if step in order]
        reached = in_cell or [step for step in order if self._adrift or self._has_reached(step)]
        return reached[-1].id if reached else None

    def require_whole_run(self, *, from_top: bool) -> None:
        """Refuse to conclude while the tree holds work that the notebook does not ask for, or has not finished."""
        in_order = not self._adrift and bool(self._reached or from_top)
        for step in self._record.order:
            called = self._has_reached(step) or not in_order or step.start.aside
            if step.wrote and not called:
                raise _no_longer_called([step])
            if called and not step.end and not step.start.concludes:
                if step.waiting:
                    raise Paused(f"{step.name} still waits for a decision. Run its cell again.")
                if step.wrote:
                    raise UsageError(f"{step.name} was cut short. Run its cell again, or {_dropping(step)}.")

    def _could_mean(self, call: Invocation, step: Step) -> bool:
        return not (self._adrift or self._has_reached(step)) and (not step.start.aside or call.equals(step))

    def _has_reached(self, step: Step) -> bool:
        earlier = step.start.replaces
        return step.id in self._reached or bool(earlier and self._has_reached(self._record.steps[earlier]))

    def _reach_for(self, call: Invocation, step: Step, cell: Cell | None, from_top: bool) -> Move:
        order = self._record.order
        skipped = [s for s in order[: order.index(step)] if not (self._has_reached(s) or s.start.aside)]
        writers = [s for s in skipped if s.wrote]
        own = cell is not None and step.cell == cell.id
        self._cell_ids_hold |= own
        if self._adrift or (skipped and not self._reached and not from_top):
            self._adrift |= bool(writers) or not call.equals(step)
            return self._compare(call, step, in_order=False) if own or not self._adrift else APPEND
        from_new_cell = bool(cell and step.cell and self._cell_ids_hold and not own)
        # Of two readings, an inserted cell or deleted ones, take the first where it can cost and undo nothing.
        only_looks = step.start.kind == "code" and not (step.wrote or step.children or call.definition.concludes)
        if (from_new_cell and (writers or not call.equals(step))) or (skipped and only_looks and not own):
            return APPEND
        if writers:
            raise _no_longer_called(writers)
        return self._compare(call, step, in_order=True)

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
        command = self._changed_command(step)
        return f"the command /{command} changed" if command else None

    def _unfinished_business(self, call: Invocation, same_key: list[Step]) -> Move:
        """A call that would append instead takes up a step that was cut short, or redoes one that a person refused."""
        for step in reversed(same_key):
            if not step.end and not self._difference(call, step):
                return Move("continue", step)
            if call.redo and step.rejected_by == "person":
                return Move("rewind", step, "you passed redo=True")
        return APPEND


def _no_longer_called(steps: list[Step]) -> UsageError:
    return UsageError(
        f"{listing([step.name for step in steps])} changed the tree earlier in this run, and is no longer called. "
        f"Run that cell first (it replays at no cost), {_dropping(steps[0])}, or start afresh with new=True."
    )


def _dropping(step: Step) -> str:
    return f"drop it and all after it with run.rewind({step.name!r})"
