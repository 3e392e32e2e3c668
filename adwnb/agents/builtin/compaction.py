"""Shortening a history that has outgrown the model's window.

No model writes a summary: that would cost a whole window of input, and cannot be done for a history that already does
not fit. The prompts and the latest turns stay word for word, and older turns become a log of what was done.
"""

import json

from adwnb.agents.builtin.wire import tool_calls
from adwnb.journal.conversation import Message
from adwnb.schema.text import clip

_LOG_HEADING = "Earlier turns were shortened to this log, to fit the context window. Your edits are still in place.\n"
_SHORTEST_PROMPT = 4000
_LONGEST_LOG = 20_000


def shorten(history: list[Message]) -> list[Message] | None:
    """A valid history of about half the size, or None if nothing can be left out."""
    shorter = _shorten_work(history)
    if _size(shorter) > 0.8 * _size(history):
        longest = max(len(message["content"]) for message in history if _is_prompt(message))
        room = max(longest // 2, _SHORTEST_PROMPT)
        shorter = [_clipped(message, room) if _is_prompt(message) else message for message in shorter]
    return shorter if _size(shorter) < _size(history) else None


def _shorten_work(history: list[Message]) -> list[Message]:
    room = _size([message for message in history if not _is_prompt(message)]) // 2
    older = _exchanges(history)
    share = room // 2 // len(older[-1])
    older[-1] = [_clipped(message, max(share, 200)) if message["role"] == "tool" else message for message in older[-1]]
    recent: list[Message] = []
    left = room * 3 // 4
    while older and not _is_log(older[-1][0]):
        left -= 0 if _is_prompt(older[-1][0]) else _size(older[-1])
        if left < 0:
            break
        recent[:0] = older.pop()
    prompts = [exchange[0] for exchange in older if _is_prompt(exchange[0])]
    log = "\n".join(_log_entry(exchange) for exchange in older if not _is_prompt(exchange[0]))
    if not log:
        return [*prompts, *recent]
    log = clip(log, max(min(room // 4, _LONGEST_LOG), 200))
    return [*prompts, {"role": "user", "content": _LOG_HEADING + log}, *recent]


def _exchanges(history: list[Message]) -> list[list[Message]]:
    """The messages in groups that cannot be parted: a reply with the results of its calls."""
    exchanges: list[list[Message]] = []
    for message in history:
        if message["role"] == "tool":
            exchanges[-1].append(message)
        else:
            exchanges.append([message])
    return exchanges


def _log_entry(exchange: list[Message]) -> str:
    first, *results = exchange
    if _is_log(first):
        return str(first["content"]).removeprefix(_LOG_HEADING)
    lines = [f"You wrote: {first['content'][:600]}"] if first.get("content") else []
    for call, result in zip(tool_calls(first), results, strict=True):
        ending = result["content"].rstrip().rpartition("\n")[2]
        lines.append(f"{call.name} {call.arguments[:160]} ended: {ending[:100]}")
    return "\n".join(lines)


def _is_log(message: Message) -> bool:
    return bool(message["role"] == "user" and message["content"].startswith(_LOG_HEADING))


def _is_prompt(message: Message) -> bool:
    return message["role"] == "user" and not _is_log(message)


def _clipped(message: Message, room: int) -> Message:
    return message | {"content": min(message["content"], clip(message["content"], room), key=len)}


def _size(messages: list[Message]) -> int:
    return len(json.dumps(messages, ensure_ascii=False))
