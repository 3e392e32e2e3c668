"""A user's own copy of a notebook, with its parameters filled in."""

import ast
import json
from collections.abc import Mapping
from typing import Any

from adwnb.schema.errors import UsageError

_ADDED_BY_PAPERMILL = {"injected-parameters", "papermill-error-cell-tag"}


def filled_copy(name: str, text: str, parameters: Mapping[str, str]) -> str:
    """The notebook in `text` as if it had never run, with `parameters` set in its cell tagged `parameters`."""
    notebook = json.loads(text)
    cells = [_unrun(cell) for cell in notebook["cells"] if not _tags(cell) & _ADDED_BY_PAPERMILL]
    target = next(cell for cell in cells if "parameters" in _tags(cell))
    try:
        target["source"] = assign("".join(target["source"]), parameters).splitlines(keepends=True)
    except SyntaxError as error:
        raise UsageError(
            f"The parameters cell of {name} is not plain Python: {error}. Keep only assignments in it."
        ) from None
    notebook["metadata"] = {key: value for key, value in notebook.get("metadata", {}).items() if key != "papermill"}
    return json.dumps({**notebook, "cells": cells}, indent=1, ensure_ascii=False) + "\n"


def assign(code: str, values: Mapping[str, str]) -> str:
    """`code` with each of these names that it assigns set to its value, as a literal. Comments and layout stay."""
    data = code.encode()  # `ast` counts columns in bytes
    lines = data.splitlines(keepends=True)

    def offset(line: int | None, column: int | None) -> int:
        return sum(map(len, lines[: (line or 1) - 1])) + (column or 0)

    for statement in reversed(ast.parse(code).body):
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.expr() as old)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as old)
            ) if name in values:
                start, end = offset(old.lineno, old.col_offset), offset(old.end_lineno, old.end_col_offset)
                data = data[:start] + repr(values[name]).encode() + data[end:]
    return data.decode()


def _tags(cell: dict[str, Any]) -> set[str]:
    return set(cell["metadata"].get("tags", ()))


def _unrun(cell: dict[str, Any]) -> dict[str, Any]:
    metadata = {key: value for key, value in cell["metadata"].items() if key not in ("papermill", "execution")}
    blank: dict[str, Any] = {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    return {**cell, "metadata": metadata, **blank}
