"""The columns of the history's tables, and how a table becomes a dataframe."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Tables = dict[str, pa.Table]

TEXT, COUNT, NUMBER, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TIME = pa.timestamp("us", "UTC")
CATEGORY = pa.dictionary(pa.int32(), TEXT)
TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def _schema(*groups: tuple[str, pa.DataType]) -> pa.Schema:
    return pa.schema([(name, kind) for names, kind in groups for name in names.split()])


_EVENT = ("run_id phase_id", TEXT), ("recorded_at", TIME)
_SPENT = ("cost_usd", NUMBER), ("calls tokens", COUNT)
SCHEMAS = {
    "runs": _schema(
        ("run_id task", TEXT),
        ("workflow status", CATEGORY),
        ("reason", TEXT),
        ("model issue_class", CATEGORY),
        *_SPENT,
        ("started_at last_event_at", TIME),
        ("changed dry_run", FLAG),
        ("issue_number", COUNT),
        ("branch_name parent fork_name", TEXT),
        ("attempts", pa.list_(TEXT)),
    ),
    "phases": _schema(
        ("run_id phase_id parent", TEXT),
        ("name function kind owner status", CATEGORY),
        ("superseded holds", FLAG),
        ("command model tier", CATEGORY),
        *_SPENT,
        ("started_at ended_at", TIME),
        ("seconds", NUMBER),
        ("reason", TEXT),
    ),
    "gate_results": _schema(
        *_EVENT,
        ("gate", CATEGORY),
        ("item", TEXT),
        ("ok", FLAG),
        ("note", TEXT),
        ("conversation", CATEGORY),
        ("attempt", COUNT),
        ("call_passed", FLAG),
    ),
    "tests": _schema(
        *_EVENT, ("check test outcome label", CATEGORY), ("seconds", NUMBER), ("message", TEXT), ("cached", FLAG)
    ),
    "calls": _schema(
        *_EVENT, ("command model", CATEGORY), ("cost_usd", NUMBER), (" ".join(TOKENS), COUNT), ("seconds", NUMBER)
    ),
    "tools": _schema(*_EVENT, ("tool", CATEGORY), ("detail", TEXT), ("ok", FLAG), ("seconds", NUMBER)),
    "approvals": _schema(
        ("run_id phase_id request_id", TEXT),
        ("subject choice by via", CATEGORY),
        ("note", TEXT),
        ("requested_at decided_at", TIME),
        ("wait_seconds", NUMBER),
        ("waiting", FLAG),
    ),
}
_DTYPES = {TEXT: pd.StringDtype("pyarrow"), COUNT: pd.Int64Dtype(), NUMBER: pd.Float64Dtype(), FLAG: pd.BooleanDtype()}


def table_of(name: str, columns: dict[str, pa.Array]) -> pa.Table:
    schema = SCHEMAS[name]
    arrays = [columns[f.name].dictionary_encode() if f.type == CATEGORY else columns[f.name] for f in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def joined(parts: Iterable[Tables]) -> Tables:
    parts = list(parts)
    return {
        name: pa.concat_tables([part[name] for part in parts] or [schema.empty_table()])
        for name, schema in SCHEMAS.items()
    }


def only(tables: Tables, run_ids: Iterable[str]) -> Tables:
    wanted = set(run_ids)
    unwanted = pa.array(set(tables["runs"]["run_id"].to_pylist()) - wanted, TEXT)
    if not len(unwanted):
        return tables
    return {name: table.filter(pc.invert(pc.is_in(table["run_id"], unwanted))) for name, table in tables.items()}


def frame_of(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(types_mapper=_DTYPES.get)
    for name in frame.select_dtypes("category"):  # the same categories, whatever the cache held besides
        counts = frame[name].value_counts(sort=False)
        frame[name] = frame[name].cat.set_categories(pd.Index(sorted(counts.index[counts > 0]), dtype=str))
    return frame
