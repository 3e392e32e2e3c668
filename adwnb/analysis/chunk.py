"""Many journals parsed as one table of events, a row for each line."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from numpy.typing import NDArray

from adwnb.analysis.tables import COUNT, FLAG, NUMBER, TEXT, TIME, TOKENS

Rows = NDArray[np.intp]

_USAGE = {"model": TEXT, **dict.fromkeys(TOKENS, COUNT), "cost_usd": NUMBER, "seconds": NUMBER}
_TEST = {"id": TEXT, "outcome": TEXT, "label": TEXT, "seconds": NUMBER, "message": TEXT}
_FIELDS = {
    **dict.fromkeys(("type", "phase_id", "conversation", "command", "model", "tier"), TEXT),
    **dict.fromkeys(("tool", "detail", "gate", "check", "key"), TEXT),
    **{"at": TIME, "ok": FLAG, "cached": FLAG, "seconds": NUMBER, "attempt": COUNT},
    "usage": pa.struct(_USAGE),
    "items": pa.list_(pa.struct({"item": TEXT, "ok": FLAG, "note": TEXT})),
    "tests": pa.list_(pa.struct(_TEST)),
}
_OPTIONS = pyarrow.json.ParseOptions(explicit_schema=pa.schema(_FIELDS), unexpected_field_behavior="ignore")
# These are most of a journal, and have no bearing on where a run or a phase stands. `Record` is given all others.
_BULK = (
    *("model_called", "tool_called", "gate_checked", "checks_ran", "base_checked"),
    *("call_started", "remembered", "logged", "phase_bound", "sandbox_chosen"),
)


def whole_lines(data: bytes) -> bytes:
    """A last line with no line end is torn, or still being written."""
    return data[: data.rfind(b"\n") + 1].removeprefix(BOM_UTF8)


@dataclass
class Chunk:
    run_ids: list[str]
    data: bytes
    events: pa.RecordBatch
    starts: Rows
    """Where each line begins in `data`, and then where the last ends."""
    firsts: Rows
    """Each run's first row, and then the number of rows."""

    @classmethod
    def parse(cls, journals: dict[str, bytes]) -> "Chunk":
        data = b"".join(journals.values())
        raw = np.frombuffer(data, np.uint8)
        starts = np.concatenate([[0], np.flatnonzero(raw == ord("\n")) + 1])
        if not all(journals.values()) or (raw[starts[:-1]] != ord("{")).any():
            raise ValueError("Each line is an object.")
        one_block = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        (events,) = pyarrow.json.read_json(pa.BufferReader(data), one_block, _OPTIONS).to_batches()
        events.validate(full=True)
        if len(events) != len(starts) - 1 or events["type"].null_count or events["at"].null_count:
            raise ValueError("Each line is one event, with a type and a time.")
        firsts = np.searchsorted(starts, np.cumsum([0, *map(len, journals.values())]))
        return cls(list(journals), data, events, starts, firsts)

    def rows(self, *types: str, invert: bool = False) -> Rows:
        found = pc.is_in(self.events["type"], pa.array(types)).to_numpy(zero_copy_only=False)
        return np.flatnonzero(found != invert)

    def outlines(self) -> Iterator[tuple[str, list[bytes]]]:
        """Each run, with the lines that `Record` needs."""
        rows = self.rows(*_BULK, invert=True)
        spans = zip(self.starts[rows].tolist(), self.starts[rows + 1].tolist(), strict=True)
        lines = [self.data[start:end] for start, end in spans]
        bounds = np.searchsorted(rows, self.firsts).tolist()
        for run_id, first, last in zip(self.run_ids, bounds, bounds[1:], strict=False):
            yield run_id, lines[first:last]
