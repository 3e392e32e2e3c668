"""What commands print."""

from adwnb.schema.state import State
from adwnb.schema.text import printable


def print_state(state: State, as_json: bool) -> None:
    print(state.model_dump_json() if as_json else printable(str(state)))


def print_table(rows: list[list[str]]) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()))
