"""An agent's conversation on disk. Each message is stored once, the moment that it exists."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from adwnb.journal.lines import Lines
from adwnb.schema.masking import mask
from adwnb.schema.usage import Usage

Message = dict[str, Any]
"""A message in the form of the Chat Completions API. A prompt may name `images`, by their paths in the run's folder."""

Why = Literal["task", "json", "gate"]


class Conversation:
    """One agent call's part of a conversation, after the parts of the calls that it continues.

    A finished part never changes, so a rewind or a fork can continue from it any number of times.
    """

    def __init__(self, run_folder: Path, name: str, continues: str | None = None) -> None:
        self.name = name
        self.messages: list[Message] = []
        """The history to send: the earlier parts too, from the last compaction on."""
        self.prompts: list[Why] = []
        self.usages: list[Usage] = []
        self._notes: dict[str, Any] = {}
        self.folder = run_folder
        self._lines = Lines(run_folder / name)
        entries = [json.loads(line) for line in self._lines.read_new()]
        for entry in entries:
            self._take(entry)
        if continues and not entries:
            self._store({"continues": continues})

    @property
    def answer(self) -> str | None:
        """The text that ended the turn, if the last prompt has been answered."""
        last = self.messages[-1] if self.prompts else {}
        if last.get("role") == "assistant" and not last.get("tool_calls"):
            return last.get("content") or ""
        return None

    def ask(self, prompt: str, why: Why, images: Sequence[Path] = ()) -> None:
        names = [path.relative_to(self.folder).as_posix() for path in images]
        self._store({"message": {"role": "user", "content": prompt} | ({"images": names} if names else {}), "why": why})

    def add(self, message: Message, **notes: Any) -> None:
        """Store a message that cost nothing, such as a tool's result."""
        self._store({"message": message} | ({"notes": notes} if notes else {}))

    def add_paid(self, usage: Usage, message: Message | None, notes: dict[str, Any]) -> None:
        """Store what a model call cost in one line with what it gave, so that a crash cannot part them."""
        entry = {"usage": usage.model_dump(), "message": message, "notes": notes}
        self._store({key: value for key, value in entry.items() if value})

    def compact(self, messages: list[Message]) -> None:
        """Send `messages` from now on in place of the history so far, which stays on disk."""
        self._store({"compacted": messages})

    def take_over(self, other: "Conversation") -> None:
        """Go on from a conversation of another run, whose files this run cannot count on."""
        self._store({"compacted": other.messages, "notes": other._notes})

    def remember(self, **notes: Any) -> None:
        """Store a backend's own JSON state, for a resumed or continued conversation to `recall`."""
        self._store({"notes": notes})

    def recall(self, name: str) -> Any:
        return self._notes.get(name)

    def _store(self, entry: dict[str, Any]) -> None:
        self._lines.path.parent.mkdir(parents=True, exist_ok=True)
        # What is sent must equal what a resumed run would read, so the history is taken from the stored form.
        line = mask(json.dumps(entry, ensure_ascii=False)).encode(errors="replace").decode()
        self._lines.append(line)
        self._take(json.loads(line))

    def _take(self, entry: dict[str, Any]) -> None:
        if "continues" in entry:
            earlier = Conversation(self.folder, entry["continues"])
            self.messages, self._notes = earlier.messages, earlier._notes
        if "compacted" in entry:
            self.messages = entry["compacted"]
        if "message" in entry:
            self.messages.append(entry["message"])
        if "why" in entry:
            self.prompts.append(entry["why"])
        if "usage" in entry:
            self.usages.append(Usage(**entry["usage"]))
        self._notes |= entry.get("notes", {})
