"""Reading a list of tasks from a file, a list or a dataframe."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adwnb.schema.errors import UsageError

Tasks = str | Path | Iterable[Any]
_Row = tuple[str, Iterable[tuple[object, Any]]]
# A sheet of one column is saved with no separator, so its commas or semicolons may be unquoted text.
_SEPARATORS = "\x1f,;\t|"
_NO_TASK = re.compile(r"(grand |sub)?totals?:?|```", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    text: str
    values: dict[str, Any]
    """By column. A blank cell is None."""
    place: str


def read_tasks(source: Tasks) -> list[Task]:
    rows = _of_file(Path(source).expanduser()) if isinstance(source, str | Path) else _of_objects(source)
    tasks = [task for place, cells in rows if (task := _task(place, cells))]
    if not tasks:
        raise UsageError("There are no tasks. Give each a row, with its text in the column `task`.")
    return tasks


def _task(place: str, cells: Iterable[tuple[object, Any]]) -> Task | None:
    values: dict[str, Any] = {}
    for column, cell in cells:
        name = "task" if _is_task(str(column)) else str(column).strip()
        value = (cell.replace("\r\n", "\n").strip() or None) if isinstance(cell, str) else cell
        if name in values:
            raise UsageError(f"{place}: the column {name!r} is there twice. Remove one.")
        if name:
            values[name] = value
        elif value is not None:
            raise UsageError(f"{place}: {value!r} is in a column with no name. Name it, or quote the cell before it.")
    if all(value is None for value in values.values()) and ("task" in values or not values):
        return None
    text = values.pop("task", None)
    if type(text) not in (str, int):
        raise UsageError(f"{place} has no text under `task`. Say what should be done, or remove it.")
    if _NO_TASK.fullmatch(str(text)):
        raise UsageError(f"{place}: {text!r} looks like a sum or markup, not a task. Remove the row.")
    return Task(str(text), values, place)


def _is_task(column: str) -> bool:
    return column.strip().casefold() == "task"


def _of_objects(source: Iterable[Any]) -> Iterator[_Row]:
    if hasattr(source, "to_json"):  # pandas, whose JSON has plain values, and null for each kind of missing one
        source = json.loads(source.to_json(orient="records", date_format="iso", double_precision=15))
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise UsageError(f"The tasks must be a file's path, a list or a dataframe, not {type(source).__name__}.")
    return (_row(f"Task {number}", entry) for number, entry in enumerate(source, 1))


def _row(place: str, entry: object) -> _Row:
    return place, entry.items() if isinstance(entry, Mapping) else [("task", entry)]


def _of_file(path: Path) -> Iterator[_Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Name a CSV or JSON Lines file of tasks.") from None
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{")
    return (_of_json_lines if is_json else _of_csv)(path.name, text)


def _of_json_lines(name: str, text: str) -> Iterator[_Row]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entry = json.loads(line.strip() or "null")
        except ValueError:
            raise UsageError(f"{name}, line {number} is not JSON. Write one whole object on each line.") from None
        yield _row(f"{name}, line {number}", entry)


def _of_csv(name: str, text: str) -> Iterator[_Row]:
    csv.field_size_limit(sys.maxsize)
    lines = io.StringIO(text).readlines()
    skipped, separator, header = _header(name, lines)
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if not any(map(_is_task, cells)) or cells != header:  # joined files repeat their header
                yield f"{name}, line {line}", zip(header + [""] * len(cells), cells, strict=False)
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise UsageError(f'{name}, line {line}: a quoted cell is not closed. Write a quote inside one as "".') from None


def _header(name: str, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line with a cell `task`: its number, its separator and its cells. A title may stand above it."""
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if any(map(_is_task, cells)) and (len(cells) > 1 or not set(line) & set(_SEPARATORS)):
                return number, separator, cells
    raise UsageError(f"{name} has no column `task`. Its first row must name the columns.")
