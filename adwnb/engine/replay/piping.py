"""Matching calls to steps when each call comes from a process of its own. docs/pipes.md gives the rules."""

from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from adwnb.engine.evidence import is_stale
from adwnb.engine.replay.cursor import APPEND, Cursor, Move
from adwnb.engine.replay.invocation import Invocation
from adwnb.engine.run import Run
from adwnb.journal.step import Step
from adwnb.schema.errors import Paused
from adwnb.ui.kernel import Cell

M = TypeVar("M", bound=BaseModel)


class PipeCursor(Cursor):
    """The place of one call: `after` the step that the command before it reached, or `first` in a pipeline.

    With neither, it acts on the run's present state, and rewinds only for `redo`.
    """

    def __init__(self, run: Run, *, after: str | None = None, first: bool = False) -> None:
        super().__init__(run.session.record, run.cursor._changed_command, opened=True)
        self.in_order = True
        self._session, self._first = run.session, first
        order = self._record.order
        places = [index for index, step in enumerate(order) if any(old.id == after for old in step.versions())]
        self._upstream = order[: places[0] + 1] if places else []

    @property
    def step(self) -> Step | None:
        """The step that the call has reached."""
        return self._previous

    @property
    def follows_a_change(self) -> bool:
        """Whether the tree has changed by this point of the pipeline."""
        changed = self._record.tree != self._record.start.base_tree
        if not self._upstream or not changed:
            return changed
        return any(
            s.wrote and (s in self._upstream or s.started_at < self._upstream[0].started_at) for s in self._record.top
        )

    def latest(self, result_type: type[M], key: str) -> M | None:
        """The run's latest such result, less those that came of the steps after the one that `key` would repeat."""
        own = self._own(key)
        known = [s for s in self._record.top if own is None or s in self._upstream or s.started_at < own.started_at]
        return self._record.latest(result_type, known)

    def locate(self, call: Invocation, cell: Cell | None, *, from_top: bool) -> Move:
        own = self._own(call.key)
        # A further check or review is wanted where the pipeline has one, but never the very same build twice.
        is_further = self._upstream and call.key != "build"
        move = self._in_pipeline(call, own) if own else APPEND if is_further else self._on_its_own(call)
        if move is APPEND and (waiting := next((step for step in self._record.order if step.waiting), None)):
            raise Paused(f"{waiting.name} still waits for a decision. Decide, and run that phase again first.")
        return move

    def last_reached(self) -> str | None:
        return self._upstream[-1].id if self._upstream else super().last_reached()

    def require_whole_run(self) -> None:
        """The steps that other processes called are wanted, so only an unfinished one stands in the way."""
        Cursor(self._record, self._changed_command, opened=True).require_whole_run()

    def _own(self, key: str) -> Step | None:
        """The step that this place in the pipeline made before."""
        order = self._record.order
        own = next((step for step in order[len(self._upstream) :] if step.key == key), None)
        if own is None or self._upstream:
            return own
        return own if self._first and not any(step.wrote for step in order[: order.index(own)]) else None

    def _in_pipeline(self, call: Invocation, own: Step) -> Move:
        move = self._compare(call, own, in_order=True)
        if move.action != "rewind":
            return move
        # A command that was put into the pipeline later has ended by now, so a rewind must not take its step.
        inserted = tuple(step for step in self._upstream if step.started_at > own.started_at)
        return APPEND if any(step.wrote for step in inserted) else replace(move, spared=inserted)

    def _on_its_own(self, call: Invocation) -> Move:
        same_key = [step for step in reversed(self._record.order) if step.key == call.key]
        own = next((step for step in same_key if call.redo or call.equals(step)), None)
        move = self._compare(call, own, in_order=call.redo) if own else APPEND
        if move.action == "renew" and own and own.evidence and own.evidence.holds and not own.start.concludes:
            # Prose that `document` wrote leaves a review standing.
            return move if is_stale(self._session, own.evidence, self._record.tree) else Move("replay", own)
        return move
