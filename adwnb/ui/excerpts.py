"""Cutting diffs and transcripts to a size that keeps a notebook small and quick."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from adwnb.schema.envelopes import Finding
from adwnb.schema.text import clip
from adwnb.ui.diffs import FileDiff, Line, diff_totals, parse_diff

_LINES = 6000
_FILES = 300
_LINE_CHARACTERS = 2000
_CHARACTERS_PER_LINE = 100
_OPEN_LINES = 400


@dataclass
class FileExcerpt:
    file: FileDiff
    rows: list[tuple[Line, list[Finding]]] = field(default_factory=list)
    left_out: int = 0
    open: bool = False


@dataclass
class DiffExcerpt:
    """`unplaced` are the findings that name no line that is shown."""

    totals: str
    files: list[FileExcerpt]
    unplaced: list[Finding]
    lines_left_out: int
    files_left_out: int


def diff_excerpt(diff: str, findings: Sequence[Finding] = (), among: int = 1) -> DiffExcerpt:
    """The shortest files are served first, so that a generated one cannot crowd out the rest."""
    files, unplaced = parse_diff(diff), list(findings)
    excerpts = [FileExcerpt(file) for file in files[:_FILES]]
    room, opened = _LINES // among, 0
    for excerpt in sorted(excerpts, key=lambda excerpt: len(excerpt.file.lines)):
        for line in (line for line in excerpt.file.lines if line.kind != "header"):
            if room <= 0:
                excerpt.left_out += 1
                continue
            text = clip(line.text, _LINE_CHARACTERS)
            room -= 1 + len(text) // _CHARACTERS_PER_LINE
            here = [finding for finding in unplaced if _is_about(finding, excerpt.file, line)]
            unplaced = [finding for finding in unplaced if finding not in here]
            excerpt.rows.append((Line(line.kind, text, line.number), here))
        opened += len(excerpt.rows)
        excerpt.open = opened <= _OPEN_LINES or len(files) == 1 or any(here for _, here in excerpt.rows)
    left_out = sum(excerpt.left_out for excerpt in excerpts)
    return DiffExcerpt(diff_totals(files), excerpts, unplaced, left_out, len(files) - len(excerpts))


def _is_about(finding: Finding, file: FileDiff, line: Line) -> bool:
    path = (finding.file or "").removeprefix("./")
    return line.number is not None and finding.line == line.number and path == file.name.rpartition(" → ")[2]
