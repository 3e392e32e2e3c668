"""A run's journal: read by anyone, appended to under the run's lock."""

import json
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args

from adwnb.journal.files import create_file, replace_file
from adwnb.journal.lines import Lines
from adwnb.journal.record import Record
from adwnb.schema.errors import UsageError
from adwnb.schema.events import FORMAT, Event, RunStarted, Stamped
from adwnb.schema.masking import mask, unmask

FILE_NAME = "journal.jsonl"


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lines = Lines(folder / FILE_NAME)
        self._reading = threading.RLock()
        first, *rest = self._lines.read_new() or [b""]
        self.record = Record(_parse_start(first, self._lines.path))
        self._apply(rest)

    @classmethod
    def create(cls, folder: Path, start: RunStarted, inherited: Sequence[Event] = ()) -> "Journal":
        """The journal in `folder`, begun with `start` unless another process was first."""
        replace_file(folder / ".gitignore", "*\n")
        lines = [start.model_dump_json(), *(event.model_dump_json(exclude_none=True) for event in inherited)]
        create_file(folder / FILE_NAME, "".join(f"{line}\n" for line in lines))
        return cls(folder)

    def refresh(self) -> bool:
        """Take up what other processes have appended, and say whether there was any."""
        with self._reading:
            lines = self._lines.read_new()
            self._apply(lines)
        return bool(lines)

    def events(self, *kinds: type[Stamped]) -> list[Event]:
        """All that are on disk, read afresh, or those of some `kinds`, which spares parsing thousands of tests."""
        names = [b'"%b"' % kind.model_fields["type"].default.encode() for kind in kinds] or [b""]
        lines = (line for line in Lines(self._lines.path).read_new() if any(name in line for name in names))
        return [event for event in map(parse_event, lines) if isinstance(event, kinds or Stamped)]

    def append(self, event: Event) -> None:
        # Not pydantic's own JSON, which refuses text such as the name of a file that is not UTF-8.
        line = json.dumps(event.model_dump(mode="json", exclude_none=True), ensure_ascii=False, separators=(",", ":"))
        masked = mask(line).encode(errors="replace").decode()
        with self._reading:
            self._lines.append(masked)
            self.record.apply(event if masked == line else parse_event(masked.encode()))

    def _apply(self, lines: list[bytes]) -> None:
        for line in lines:
            try:
                self.record.apply(parse_event(line))
            except (ValueError, KeyError, TypeError):
                raise UsageError(f"{self._lines.path} is damaged at line {self.record.position + 2}.") from None


def parse_event(line: bytes) -> Event:
    # Looking up the one class, rather than validating the union, builds only the validators that are needed.
    values = _with_usable_config(json.loads(line))
    return _event_classes()[values["type"]].model_validate(values)


def _parse_start(line: bytes, path: Path) -> RunStarted:
    try:
        values = json.loads(line)
        if values["format"] > FORMAT:
            raise UsageError(f"{path} was written by a newer adwnb. Upgrade adwnb to open it.")
        return RunStarted.model_validate(_with_usable_config(values))
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is damaged at line 1.") from None


def _with_usable_config(values: dict[str, Any]) -> dict[str, Any]:
    """A check or setup command that holds a secret is stored masked, and has to run as it was written."""
    if "config" not in values:
        return values
    return values | {"config": json.loads(unmask(json.dumps(values["config"]), in_json=True))}


@cache
def _event_classes() -> dict[str, type[Event]]:
    return {cls.model_fields["type"].default: cls for cls in get_args(get_args(Event)[0])}
