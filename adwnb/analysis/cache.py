"""The tables of one folder of runs, by way of the Parquet cache in its `.history`.

The cache is a set of segments. Each is a folder that appears whole, by a rename, never changes, and says which
journals it was made from. So readers need no lock, and whatever is missing or broken is read from the journals again.
"""

import json
import os
import secrets
import shutil
import time
import warnings
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from adwnb.analysis.reading import Reading
from adwnb.analysis.tables import SCHEMAS, Tables, joined, only
from adwnb.journal.files import replace_file
from adwnb.journal.journal import FILE_NAME
from adwnb.schema.names import digest

CACHE = ".history"
_REVISION = 1  # raise it when the same columns are to be computed differently
_PREFIX = digest(_REVISION, [str(schema) for schema in SCHEMAS.values()])[:8]
_MOST_SEGMENTS = 8
_STAMPS = "journals.json"
Stamps = dict[str, str]


def load(folder: Path) -> Tables:
    stamps, cache = _stamps(folder), folder / CACHE
    missing, parts, used = dict(stamps), [], []
    segments = sorted(cache.glob("[!.]*"))
    for segment in segments:
        if found := _read(segment, missing):
            parts.append(found)
            used.append(segment)
            for run_id in found["runs"]["run_id"].to_pylist():
                del missing[run_id]
    reading = Reading(folder)
    fresh = reading.read(missing)
    for run_id, problem in reading.problems.items():
        warnings.warn(f"Run {run_id} in {folder} is left out of the history: {problem}.", stacklevel=4)
    tables = joined([*parts, fresh])
    with suppress(OSError):  # a folder that cannot be written is only slower
        if len(used) > _MOST_SEGMENTS:
            _write(cache, tables, stamps)
            used = []
        elif len(fresh["runs"]):
            _write(cache, fresh, stamps)
        for segment in set(segments) - set(used):
            shutil.rmtree(segment)
    return tables


def _stamps(folder: Path) -> Stamps:
    """Taken before a journal is read, so that what is appended meanwhile is read next time."""
    stamps = {}
    for name in sorted(os.listdir(folder)) if folder.exists() else ():  # noqa: PTH208
        try:
            stat = os.stat(f"{folder}/{name}/{FILE_NAME}")  # noqa: PTH116 (a Path for each run would double the time)
            stamps[name] = f"{stat.st_size} {stat.st_mtime_ns}"
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            stamps[name] = ""  # reading it will say why
    return stamps


def _read(segment: Path, wanted: Stamps) -> Tables | None:
    if not segment.name.startswith(_PREFIX):
        return None
    try:
        held = json.loads((segment / _STAMPS).read_bytes())
        current = [run_id for run_id, stamp in held.items() if wanted.get(run_id) == stamp]
        return only({name: _table(segment / f"{name}.parquet") for name in SCHEMAS}, current) if current else None
    except (OSError, ValueError, pa.ArrowException):
        return None


def _table(path: Path) -> pa.Table:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read()


def _write(cache: Path, tables: Tables, stamps: Stamps) -> None:
    name = f"{_PREFIX}-{time.time_ns()}-{secrets.token_hex(4)}"
    draft = cache / f".{name}"
    replace_file(cache / ".gitignore", "*\n")
    try:
        draft.mkdir()
        for table_name, table in tables.items():
            pq.write_table(table.unify_dictionaries(), draft / f"{table_name}.parquet", write_page_checksum=True)
        held = {run_id: stamps[run_id] for run_id in tables["runs"]["run_id"].to_pylist()}
        (draft / _STAMPS).write_text(json.dumps(held), encoding="utf-8")
        draft.rename(cache / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
