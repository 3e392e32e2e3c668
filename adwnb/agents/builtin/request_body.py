"""The bytes of a request, on either API."""

import json
from collections.abc import Sequence
from typing import Any

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import responses, wire
from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.dialect import Dialect
from adwnb.agents.builtin.images import load_images
from adwnb.agents.builtin.tools import Tool
from adwnb.journal.conversation import Conversation, Message


class RequestBody:
    """Encodes each message once, so a turn costs little however long the history, and the prefix cannot drift."""

    def __init__(self, system_prompt: str, tools: Sequence[Tool]) -> None:
        self._system_prompt = system_prompt
        self._tools = [tool.specification() for tool in tools]
        self._dialect: Dialect | None = None
        self._history: list[Message] | None = None
        self._head = b""
        self._parts: list[bytes] = []

    def dialect(self, turn: Turn, address: Address) -> Dialect:
        return Dialect.wanted(turn, address)

    def encode(self, conversation: Conversation, dialect: Dialect) -> bytes:
        history = conversation.messages
        if history is not self._history or dialect != self._dialect:  # compacted, or refused
            self._history, self._dialect, self._parts = history, dialect, []
            self._head = _encode(self._without_history(dialect)).removesuffix(b"]}")
        self._parts += (_part(conversation, message, dialect) for message in history[len(self._parts) :])
        parts = self._parts
        if dialect.cache_marks and not dialect.responses:
            parts = list(parts)
            for place in _cache_points(history):
                parts[place] = _encode(wire.cache_marked(json.loads(parts[place])))
        return b"%b%b%b]}" % (self._head, b"" if dialect.responses else b",", b",".join(parts))

    def _without_history(self, dialect: Dialect) -> dict[str, Any]:
        """The history's list comes last, so that a later request only adds to the bytes of this one."""
        rest: dict[str, Any]
        if dialect.responses:
            # Unless it is told otherwise, this API makes every optional argument a required one.
            tools = [{"type": "function", **tool, "strict": False} for tool in self._tools]
            rest = {"instructions": self._system_prompt, "input": []}
        else:
            tools = [{"type": "function", "function": tool} for tool in self._tools]
            system = {"role": "system", "content": self._system_prompt}
            rest = {"messages": [wire.cache_marked(system) if dialect.cache_marks else system]}
        return dialect.options() | ({"tools": tools} if tools else {}) | rest


def _part(conversation: Conversation, message: Message, dialect: Dialect) -> bytes:
    images = load_images(conversation.folder, message.get("images", ())) if dialect.images else []
    reasoning = message.get("reasoning", {})
    if reasoning.get("model") != dialect.model:  # no other model can read it
        reasoning = {}
    if dialect.responses:
        return _encode(responses.input_items(message, images, reasoning))[1:-1]
    return _encode(wire.chat_message(message, images, reasoning))


def _cache_points(history: list[Message]) -> list[int]:
    """Where this request ends, to write the cache, and where the last one ended, to read it."""
    last_reply = next((n for n in reversed(range(len(history))) if history[n]["role"] == "assistant"), 0)
    return [place for place in {last_reply - 1, len(history) - 1} if place >= 0 and history[place].get("content")]


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
