"""Git's unified diff, taken apart for showing."""

import re
from dataclasses import dataclass, field
from typing import Literal

from adwnb.schema.wording import plural

Kind = Literal["header", "note", "hunk", "added", "removed", "context"]

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")
_MARKS: dict[str, Kind] = {"+": "added", "-": "removed", "\\": "note"}
_FILE_START = "diff --git "


@dataclass(frozen=True)
class Line:
    """A `header` only names the file. A `note` says more, such as a new mode. `number` is the line in the new file."""

    kind: Kind
    text: str
    number: int | None = None


@dataclass
class FileDiff:
    name: str
    lines: list[Line] = field(default_factory=list)

    def count(self, kind: Kind) -> int:
        return sum(line.kind == kind for line in self.lines)


def parse_diff(diff: str) -> list[FileDiff]:
    files: list[FileDiff] = []
    number: int | None = None
    # Not `splitlines`, which also breaks at a form feed or a lone carriage return inside a line.
    for row in diff.removesuffix("\n").split("\n") if diff else ():
        if row.startswith(_FILE_START) or not files:
            files.append(FileDiff(_name(row)))
            number = None
        text = row.removesuffix("\r")
        if hunk := _HUNK.match(text):
            line, number = Line("hunk", text), int(hunk[1])
        elif number is None:
            line = Line("header" if text.startswith((_FILE_START, "index ", "--- ", "+++ ")) else "note", text)
        elif (kind := _MARKS.get(text[:1], "context")) in ("added", "context"):
            line, number = Line(kind, text, number), number + 1
        else:
            line = Line(kind, text)
        files[-1].lines.append(line)
    return files


def diff_totals(files: list[FileDiff]) -> str:
    added, removed = (sum(file.count(kind) for file in files) for kind in ("added", "removed"))
    return f"{plural(len(files), 'file')} changed, +{added:,} -{removed:,}"


def _name(row: str) -> str:
    paths = row.removeprefix(_FILE_START)
    if same := re.fullmatch(r'"?a/(.*?)"? "?b/\1"?', paths):
        return same[1]
    moved = re.fullmatch(r'"?a/(.*?)"? "?b/(.*?)"?', paths)
    return f"{moved[1]} → {moved[2]}" if moved else paths
