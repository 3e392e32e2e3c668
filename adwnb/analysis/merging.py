"""The tables of several folders as one set, in which each run is once and each id names one run."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from adwnb.analysis.tables import COUNT, TEXT, Tables, joined, only
from adwnb.schema.names import digest

# A run is known by its id and the microsecond that it began.
Identity = tuple[str, int]


def merged(folders: list[Tables]) -> Tables:
    if len(folders) == 1:
        return folders[0]
    identities = [_identities(tables) for tables in folders]
    best: dict[Identity, tuple[int, int]] = {}
    for place, tables in enumerate(folders):
        for identity, last in zip(identities[place], _microseconds(tables, "last_event_at"), strict=True):
            best[identity] = max(best.get(identity, (last, place)), (last, place))  # the copy that got furthest
    uses = Counter(run_id for run_id, _ in best)
    parts = []
    for place, tables in enumerate(folders):
        kept = only(tables, [identity[0] for identity in identities[place] if best[identity][1] == place])
        names = {run_id: f"{run_id}@{digest(at)[:6]}" for run_id, at in identities[place] if uses[run_id] > 1}
        parts.append(_renamed(kept, names) if names else kept)
    return joined(parts)


def _microseconds(tables: Tables, column: str) -> list[int]:
    return list(tables["runs"][column].cast(COUNT).to_pylist())


def _identities(tables: Tables) -> list[Identity]:
    return list(zip(tables["runs"]["run_id"].to_pylist(), _microseconds(tables, "started_at"), strict=True))


def _renamed(tables: Tables, names: dict[str, str]) -> Tables:
    old, new = pa.array(names, TEXT), pa.array(names.values(), TEXT)

    def rename(table: pa.Table, column: str) -> pa.Table:
        values = pc.coalesce(new.take(pc.index_in(table[column], old)), table[column])
        return table.set_column(table.schema.get_field_index(column), column, values)

    tables = {name: rename(table, "run_id") for name, table in tables.items()}
    runs = rename(tables["runs"], "parent")
    attempts = [[names.get(fork, fork) for fork in forks] for forks in runs["attempts"].to_pylist()]
    runs = runs.drop_columns("attempts").append_column("attempts", pa.array(attempts, pa.list_(TEXT)))
    return tables | {"runs": runs}
