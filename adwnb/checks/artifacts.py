"""Gathering the screenshots and other files that checks leave, before the bench is reset."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from adwnb.checks.bench import Bench
from adwnb.schema.checks import is_image
from adwnb.schema.masking import mask
from adwnb.workspace.files import replace_bytes

MOST_FILES = 200
LARGEST_FILE = 20_000_000
MOST_BYTES = 100_000_000
_WELL_KNOWN = ("**/test-results", "**/playwright-report", "**/cypress/screenshots", "**/cypress/videos")


class Gathering:
    """The artifacts of one run of a check set. Their contents go into `store`, each named by its digest."""

    def __init__(self, bench: Bench, store: Path) -> None:
        self._bench, self._store = bench, store
        self.kept: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        self._seen: set[str] = set()

    @property
    def left_out(self) -> int:
        return len(self._seen - set(self.kept))

    def gather(self) -> None:
        """After each command, since the next may empty the folders. Images come first, in case not all fits."""
        found = dict(_candidates(self._bench, (*_WELL_KNOWN, *self._bench.artifact_globs)))
        self._seen |= set(found)
        for name in sorted(found, key=lambda name: (not is_image(name), name)):
            others = [size for other, size in self._sizes.items() if other != name]
            room = min(LARGEST_FILE, MOST_BYTES - sum(others))
            if len(others) < MOST_FILES and self._can_name(name) and (data := _read(found[name], room)) is not None:
                self.kept[name], self._sizes[name] = self._stored(data), len(data)

    def _can_name(self, name: str) -> bool:
        """A name goes into prompts as a line of its own, and cannot be both a file and a folder."""
        clashes = any(name.startswith(f"{other}/") or other.startswith(f"{name}/") for other in self.kept)
        return name.isprintable() and len(name) <= 500 and not clashes

    def _stored(self, data: bytes) -> str:
        name = hashlib.sha256(data).hexdigest()
        replace_bytes(self._store / name, data)
        return name


def _candidates(bench: Bench, globs: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Neither git nor `os.walk` goes through a link. Hidden files are a tool's own notes."""
    named = [Path(folder, name) for folder, _, names in os.walk(bench.artifacts) for name in names]
    for root, paths in ((bench.path, bench.written_under(globs)), (bench.artifacts, named)):
        yield from ((path.relative_to(root).as_posix(), path) for path in paths if not path.name.startswith("."))


def _read(path: Path, room: int) -> bytes | None:
    """None unless it is a regular file that fits, with no link on the way to it."""
    try:
        if os.path.realpath(path) != str(path) or not path.is_file() or path.stat().st_size > room:
            return None
        return mask(path.read_bytes().decode(errors="surrogateescape")).encode(errors="surrogateescape")
    except OSError:
        return None
