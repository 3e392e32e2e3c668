"""The Responses format: stored messages as input items, and a reply put together from its events."""

from collections.abc import Mapping, Sequence
from typing import Any

from adwnb.agents.builtin import wire
from adwnb.agents.builtin.images import Image
from adwnb.journal.conversation import Message

Item = dict[str, Any]

_ENDS = ("response.completed", "response.incomplete", "response.failed")
_TEXT_DELTAS = ("response.output_text.delta", "response.refusal.delta")


def input_items(message: Message, images: Sequence[Image], reasoning: Mapping[str, Any]) -> list[Item]:
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    if message["role"] == "assistant":
        return _reply_items(message, reasoning)
    parts = [{"type": "input_text", "text": message["content"]}]
    for image in images:
        parts.append({"type": "input_text", "text": image.caption})
        parts.append({"type": "input_image", "image_url": image.url, "detail": "auto"})
    return [{"type": "message", "role": message["role"], "content": parts if images else message["content"]}]


def _reply_items(message: Message, reasoning: Mapping[str, Any]) -> list[Item]:
    """The text and the calls, each after the reasoning that led to it."""
    said: list[Item] = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in wire.tool_calls(message)
    ]
    if message.get("content") or not said:
        phase = {"phase": reasoning["phase"]} if "phase" in reasoning else {}
        said.insert(0, {"type": "message", "role": "assistant", "content": message.get("content") or "", **phase})
    items: list[Item] = []
    for place, item in enumerate(said):
        items += (thought for before, thought in reasoning.get("items", ()) if before == place)
        items.append(item)
    return items


class Reply(wire.Reply):
    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._items: list[Item] = []

    def error_in(self, chunk: dict[str, Any]) -> object:
        if chunk.get("type") == "response.failed":
            return chunk["response"].get("error") or "the response failed"
        return chunk.get("error") or (chunk if chunk.get("type") == "error" else None)

    def take_whole(self, body: dict[str, Any]) -> str:
        self._finish(body, body["output"])
        return self.text

    def take(self, chunk: dict[str, Any]) -> str:
        kind = chunk.get("type", "")
        # An error may follow `response.created`, and then nothing was paid for.
        self.began |= kind.startswith("response.output")
        if kind in _TEXT_DELTAS:
            self._text.append(chunk["delta"])
            return self._text[-1]
        if kind == "response.output_item.done":
            self._items.append(chunk["item"])
        elif kind in _ENDS:
            self._finish(chunk["response"], chunk["response"].get("output") or self._items)
        return ""

    def take_end(self) -> None:
        """Only the response's own last event ends it."""

    def _finish(self, response: dict[str, Any], items: list[Item]) -> None:
        self._items = items
        texts = [_text_of(item) for item in items if item["type"] == "message"]
        self._text = ["\n\n".join(texts)] if texts else self._text
        self._calls = []
        for item in items:
            if item["type"] == "function_call":
                self._take_call({"id": item.get("call_id"), "function": item}, whole=True)
        usage = response.get("usage") or {}
        self._usage = usage | {
            "prompt_tokens": usage.get("input_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
            "completion_tokens": usage.get("output_tokens"),
        }
        self.began |= bool(usage or items)
        self.finish_reason = "length" if response.get("status") == "incomplete" else "stop"

    def _reasoning_to_keep(self, message: Message) -> dict[str, Any]:
        """Each item with the place, among the text and then the calls, of what it comes before."""
        kept: dict[str, Any] = {}
        calls, past_text = 0, False
        for item in self._items:
            if item["type"] == "function_call":
                calls, past_text = calls + 1, True
            elif item["type"] == "message":
                past_text = True
                kept |= {"phase": item["phase"]} if item.get("phase") else {}
            # The endpoint stores nothing, so it would not know an item by its id alone.
            elif item["type"] == "reasoning" and (item.get("encrypted_content") or item.get("content")):
                thought = {key: item[key] for key in ("type", "id", "content", "encrypted_content") if item.get(key)}
                place = calls + (past_text and bool(message["content"]))
                kept.setdefault("items", []).append([place, thought | {"summary": item.get("summary") or []}])
        return kept


def _text_of(item: Item) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
