"""Telling that a provided folder has changed. The caches that tools keep in node_modules do not count."""

import os
from pathlib import Path

from adwnb.schema.names import digest
from adwnb.workspace.files import remove

_CACHES = (".cache", ".vite", ".vite-temp", ".vitest")


def drop_caches(place: Path, name: str) -> None:
    for cache in _CACHES if name.endswith("node_modules") and place.is_dir() and not place.is_symlink() else ():
        remove(place / cache)


def manifest(path: Path, depth: int = 1000) -> str:
    """Changes when a file under `path` does: no program can set back a file's ctime."""
    facts: list[object] = []

    def look(place: str, left: int) -> None:
        status = os.lstat(place)
        is_folder = status.st_mode & 0o170000 == 0o040000
        facts.append((place, status.st_mode, *(() if is_folder else (status.st_size, status.st_ctime_ns))))
        for name in sorted(os.listdir(place)) if is_folder and left else ():  # noqa: PTH208
            if not (name in _CACHES and place.endswith("node_modules")):
                look(f"{place}/{name}", left - 1)

    try:
        look(str(path), depth)
    except OSError as error:
        facts.append(error.errno)
    return digest(facts)
