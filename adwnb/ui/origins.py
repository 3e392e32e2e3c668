"""Where a result came from. This is kept beside the value, so equality, copies and the journal know nothing of it."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adwnb.schema.errors import AdwnbError
from adwnb.schema.inspection import Gates, Transcript


@dataclass(frozen=True)
class Background:
    diff: str = ""
    gates: Gates = field(default_factory=lambda: Gates(rows=[]))
    transcript: Transcript = field(default_factory=lambda: Transcript(exchanges=[]))
    run_folder: Path | None = None


_FINDERS: dict[int, Callable[[Any], Background]] = {}


def note(value: object, find: Callable[[Any], Background]) -> None:
    """`find` gets the value when it is shown. It must not hold on to it, or the value would live for ever."""
    _FINDERS[id(value)] = find
    weakref.finalize(value, _FINDERS.pop, id(value), None)


def background_of(value: object) -> Background:
    with suppress(AdwnbError, OSError):  # the run may have been cleaned away since
        if find := _FINDERS.get(id(value)):
            return find(value)
    return Background()
