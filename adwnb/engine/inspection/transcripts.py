"""What agents said and what gates made of it, read back from a run's folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from adwnb.journal.conversation import Message
from adwnb.journal.journal import Journal
from adwnb.journal.lines import Lines
from adwnb.schema.events import CallStarted, GateChecked
from adwnb.schema.inspection import Entry, Exchange, GateRow, Gates, Transcript


def transcript_of(folder: Path, calls: Iterable[CallStarted]) -> Transcript:
    exchanges = [
        Exchange(phase_id=c.phase_id, command=c.command, model=c.model, entries=_entries(folder / c.conversation))
        for c in sorted(calls, key=lambda call: call.at)
    ]
    return Transcript(exchanges=exchanges)


def gates_of(journal: Journal, calls: Iterable[CallStarted]) -> Gates:
    names = {call.conversation for call in calls}
    checks = [
        event for event in journal.events(GateChecked) if isinstance(event, GateChecked) and event.conversation in names
    ]
    last_answer = {check.conversation: check.attempt for check in checks}
    refusals = [check for check in checks if not all(item.ok for item in check.items)]
    upheld = {(one.conversation, one.gate) for one in refusals if one.attempt == last_answer[one.conversation]}
    rows = [
        GateRow(
            **check.model_dump(include={"phase_id", "gate", "attempt", "items"}),
            outcome="passed"
            if check not in refusals
            else "failed"
            if (check.conversation, check.gate) in upheld
            else "corrected",
        )
        for check in checks
    ]
    return Gates(rows=rows)


def _entries(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    places: dict[str, int] = {}
    for message, why in _messages(path):
        text = str(message.get("content") or "")
        if message["role"] == "tool" and (place := places.get(message.get("tool_call_id", ""))) is not None:
            entries[place] = entries[place].model_copy(update={"output": text})
        elif message["role"] != "assistant":
            entries.append(Entry(kind="correction" if why in ("json", "gate") else "prompt", text=text))
        elif text.strip():
            entries.append(Entry(kind="agent", text=text))
        for call in message.get("tool_calls") or ():
            places[call["id"]] = len(entries)
            entries.append(_tool_entry(call["function"]))
    return entries


def _messages(path: Path) -> list[tuple[Message, str | None]]:
    """All that this call added, whatever was compacted since. An adopted conversation is one compaction."""
    lines = [json.loads(line) for line in Lines(path).read_new()]
    own = [(line["message"], line.get("why")) for line in lines if "message" in line]
    return own or [(message, None) for line in lines for message in line.get("compacted", ())]


def _tool_entry(function: dict[str, Any]) -> Entry:
    name, text = function["name"], function["arguments"]
    try:
        arguments = json.loads(text)
        text = "\n".join(f"{key}: {value}" for key, value in arguments.items())
    except (ValueError, AttributeError):  # a model may send anything
        return Entry(kind="tool", tool=name, text=text)
    return Entry(
        kind="tool", tool=name, text=text, detail=str(arguments.get("path", next(iter(arguments.values()), "")))
    )
