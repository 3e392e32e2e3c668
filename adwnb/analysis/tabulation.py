"""From a chunk of events to the history's tables, a column at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adwnb.analysis.chunk import Chunk, Rows
from adwnb.analysis.outline import Outline, Row
from adwnb.analysis.tables import CATEGORY, COUNT, FLAG, SCHEMAS, TEXT, TOKENS, Tables, table_of
from adwnb.journal.record import BUILDING

Columns = dict[str, pa.Array]


class Tabulation:
    """Raises `ValueError`, `KeyError` or `TypeError` if one of the chunk's journals is damaged."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk, self.events, self.outline = chunk, chunk.events, Outline()
        for run_id, lines in chunk.outlines():
            self.outline.add(run_id, lines)
        self.phases = _columns(self.outline.phases, "phases", run=COUNT, inherited=FLAG)
        self.run = np.repeat(np.arange(len(chunk.run_ids)), np.diff(chunk.firsts))
        self.run_id = pa.array(chunk.run_ids, TEXT).take(self.run)
        known = _key(self.phases["run_id"], self.phases["phase_id"])
        phase = pc.index_in(_key(self.run_id, self.events["phase_id"]), known)
        if phase.null_count != self.events["phase_id"].null_count:
            raise ValueError("An event names a phase that never started.")
        self.phase = phase.fill_null(-1).to_numpy()

    def tables(self) -> Tables:
        rows = self.chunk.rows("model_called")
        calls = self._pick(rows, "command", "usage")
        calls |= _fields(calls["usage"])
        phases = self._phases(_spent(calls, self.phase[rows], len(self.outline.phases)))
        columns = {
            "runs": self._runs(phases) | _spent(calls, self.run[rows], len(self.outline.runs)),
            "phases": phases,
            "gate_results": self._gate_results(),
            "tests": self._tests(),
            "calls": calls,
            "tools": self._pick(self.chunk.rows("tool_called"), "tool", "detail", "ok", "seconds"),
            "approvals": _columns(self.outline.approvals, "approvals"),
        }
        tables = {name: table_of(name, values) for name, values in columns.items()}
        return tables | {"phases": tables["phases"].filter(pc.invert(phases["inherited"]))}

    def _pick(self, rows: Rows, *required: str) -> Columns:
        picked = {name: self.events[name].take(rows) for name in ("phase_id", *required)}
        if any(picked[name].null_count for name in required):
            raise ValueError("An event lacks a field.")
        return picked | {"run_id": self.run_id.take(rows), "recorded_at": self.events["at"].take(rows)}

    def _runs(self, phases: Columns) -> Columns:
        building = pc.and_(pc.is_in(phases["command"], pa.array(BUILDING)), pc.invert(phases["superseded"]))
        builds = np.flatnonzero(building.to_numpy(zero_copy_only=False))
        builder = _last(builds, phases["run"].to_numpy()[builds], len(self.outline.runs))
        at, firsts = self.events["at"], self.chunk.firsts
        times = {"started_at": at.take(firsts[:-1]), "last_event_at": at.take(firsts[1:] - 1)}
        return _columns(self.outline.runs, "runs") | times | {"model": phases["model"].take(builder)}

    def _phases(self, spent: Columns) -> Columns:
        def last(event_type: str) -> pa.Array:
            rows = self.chunk.rows(event_type)
            return _last(rows, self.phase[rows], len(self.outline.phases))

        call = last("call_started")
        start, end = (self.events["at"].take(last(kind)) for kind in ("phase_started", "phase_finished"))
        times = {"started_at": start, "ended_at": end, "seconds": pc.divide(pc.microseconds_between(start, end), 1e6)}
        agent = {name: self.events[name].take(call) for name in ("command", "model", "tier")}
        return self.phases | spent | times | agent

    def _gate_results(self) -> Columns:
        checked = self._pick(self.chunk.rows("gate_checked"), "gate", "conversation", "attempt", "items")
        # A call that has passed its gates is remembered under the stem of its conversation's file.
        memory = self._pick(self.chunk.rows("remembered"), "key")
        stem = pc.replace_substring_regex(checked["conversation"], r"^.*/|\.jsonl$", "")
        passed = _key(memory["run_id"], memory["phase_id"], memory["key"])
        checked["call_passed"] = pc.is_in(_key(checked["run_id"], checked["phase_id"], stem), passed)
        return _spread(checked, "items")

    def _tests(self) -> Columns:
        tests = _spread(self._pick(self.chunk.rows("checks_ran", "base_checked"), "check", "cached", "tests"), "tests")
        return tests | {"test": tests["id"]}


def _columns(rows: list[Row], table: str, **more: pa.DataType) -> Columns:
    kinds = {field.name: TEXT if field.type == CATEGORY else field.type for field in SCHEMAS[table]}
    return _fields(pa.array(rows, pa.struct(kinds | more)))


def _fields(structs: pa.Array) -> Columns:
    return {field.name: values for field, values in zip(structs.type, structs.flatten(), strict=True)}


def _spread(columns: Columns, name: str) -> Columns:
    """A row for each entry of the lists in that column."""
    parents = pc.list_parent_indices(columns[name])
    shared = {other: values.take(parents) for other, values in columns.items() if other != name}
    return shared | _fields(columns[name].flatten())


def _key(*parts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "/")


def _last(rows: Rows, groups: Rows, size: int) -> pa.Array:
    """The greatest of `rows` in each group, or null."""
    found = np.full(size, -1)
    np.maximum.at(found, groups, rows)
    return pa.array(found, mask=found < 0)


def _spent(calls: Columns, groups: Rows, size: int) -> Columns:
    """One unknown cost makes its group's sum unknown."""
    usd = np.bincount(groups, calls["cost_usd"].to_numpy(zero_copy_only=False), size).astype(float)
    tokens = np.bincount(groups, sum(calls[name].fill_null(0).to_numpy() for name in TOKENS), size)
    return {
        "cost_usd": pa.array(usd, mask=np.isnan(usd)),
        "calls": pa.array(np.bincount(groups, minlength=size), COUNT),
        "tokens": pa.array(tokens.astype(np.int64)),
    }
