"""What commands print."""

import sys

from adwnb.schema.errors import AdwnbError, Failed
from adwnb.schema.state import State
from adwnb.schema.text import printable


def print_state(state: State, as_json: bool) -> None:
    print(state.model_dump_json() if as_json else printable(str(state)))


def print_table(rows: list[list[str]]) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()))


def complain(error: Exception) -> int:
    """Say what is wrong, and return the exit code for it."""
    tell(f"adwnb: {error}")
    return error.exit_code if isinstance(error, AdwnbError) else Failed.exit_code


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)
