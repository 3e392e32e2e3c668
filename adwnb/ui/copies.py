"""A user's own copy of a notebook, with its parameters filled in."""

import ast
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adwnb.schema.errors import UsageError

_ADDED_BY_PAPERMILL = {"injected-parameters", "papermill-error-cell-tag"}


def filled_copy(source: Path, parameters: Mapping[str, str]) -> str:
    """The text of `source` as if it had never run, with `parameters` set in the cell tagged `parameters`."""
    try:
        notebook = json.loads(source.read_text(encoding="utf-8-sig"))
        cells = [_unrun(cell) for cell in notebook["cells"] if not _tags(cell) & _ADDED_BY_PAPERMILL]
        target = next((cell for cell in cells if "parameters" in _tags(cell)), None)
        if target is None:
            raise UsageError(f"{source} has no cell tagged `parameters`. Add one that sets {', '.join(parameters)}.")
        target["source"] = assign("".join(target["source"]), parameters).splitlines(keepends=True)
    except (OSError, ValueError, SyntaxError, KeyError, TypeError) as error:
        raise UsageError(
            f"{source} cannot be read as a Python notebook ({error}). Repair it or name another."
        ) from None
    notebook["metadata"] = {key: value for key, value in notebook.get("metadata", {}).items() if key != "papermill"}
    return json.dumps({**notebook, "cells": cells}, indent=1, ensure_ascii=False) + "\n"


def assign(code: str, values: Mapping[str, str]) -> str:
    """`code` with each name set to its value as a literal. Comments and layout stay; a missing name is added."""
    data = code.encode()  # `ast` counts columns in bytes
    lines = data.splitlines(keepends=True)
    missing = dict(values)

    def offset(line: int | None, column: int | None) -> int:
        return sum(map(len, lines[: (line or 1) - 1])) + (column or 0)

    for statement in reversed(ast.parse(code).body):
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.expr() as old)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as old)
            ) if name in missing:
                start, end = offset(old.lineno, old.col_offset), offset(old.end_lineno, old.end_col_offset)
                data = data[:start] + repr(missing.pop(name)).encode() + data[end:]
    return "\n".join([data.decode().rstrip(), *(f"{name} = {value!r}" for name, value in missing.items())]).lstrip()


def _tags(cell: dict[str, Any]) -> set[str]:
    return set(cell["metadata"].get("tags", ()))


def _unrun(cell: dict[str, Any]) -> dict[str, Any]:
    metadata = {key: value for key, value in cell["metadata"].items() if key not in ("papermill", "execution")}
    blank: dict[str, Any] = {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    return {**cell, "metadata": metadata, **blank}
