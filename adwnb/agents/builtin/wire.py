"""The Chat Completions format: stored messages as they are sent, and a reply put together from its chunks."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adwnb.agents.builtin.images import Image
from adwnb.agents.builtin.tools import ToolCall
from adwnb.agents.prices import billed_usd, cost_usd
from adwnb.agents.replies import strip_thinking
from adwnb.journal.conversation import Message
from adwnb.schema.usage import Usage

END_OF_STREAM = b"[DONE]"
_CUT_OFF = "Your reply was cut off at the output limit, so this call was not run. Do the work in smaller pieces."


def chat_message(message: Message, images: Sequence[Image], reasoning: Mapping[str, Any]) -> Message:
    sent = {key: value for key, value in message.items() if key not in ("images", "reasoning")}
    if images:
        sent["content"] = [{"type": "text", "text": message["content"]}]
    for image in images:
        sent["content"].append({"type": "text", "text": image.caption})
        sent["content"].append({"type": "image_url", "image_url": {"url": image.url}})
    return sent | {key: reasoning[key] for key in ("reasoning_content", "reasoning_details") if key in reasoning}


def cache_marked(message: Message) -> Message:
    """The message, asking that the request be cached up to its end."""
    content = message["content"]
    *parts, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*parts, {**last, "cache_control": {"type": "ephemeral"}}]}


def events(stream: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each server-sent event. Lines are split as bytes, since JSON text may hold U+2028."""
    rest = b""
    for block in stream:
        *lines, rest = (rest + block).split(b"\n")
        yield from (data for line in lines if line.startswith(b"data:") and (data := line[5:].strip()))
    if rest.startswith(b"data:"):
        yield rest[5:].strip()


@dataclass
class _CallPieces:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


class Reply:
    """One reply, as much of it as has arrived."""

    def __init__(self, model: str) -> None:
        self._model = model
        self.began = False
        self.finish_reason: str | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._details: list[dict[str, Any]] = []
        self._calls: list[_CallPieces] = []
        self._latest_at: dict[int | None, _CallPieces] = {}
        self._usage: dict[str, Any] = {}

    @property
    def text(self) -> str:
        return "".join(self._text)

    def error_in(self, chunk: dict[str, Any]) -> object:
        return chunk.get("error")

    def take_whole(self, body: dict[str, Any]) -> str:
        """Take the reply of an endpoint that does not stream. Raises `LookupError` for JSON that is none."""
        return self.take(body | {"choices": body["choices"]})

    def take_end(self) -> None:
        self.finish_reason = self.finish_reason or ("stop" if self.began else None)

    def take(self, chunk: dict[str, Any]) -> str:
        """Add a chunk. Returns the new text."""
        self.began = True
        self._usage = chunk.get("usage") or self._usage
        choice = (chunk.get("choices") or [{}])[0]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or choice.get("message") or {}
        for piece in delta.get("tool_calls") or ():
            self._take_call(piece, whole="delta" not in choice)
        self._reasoning.append(delta.get("reasoning_content") or "")
        for detail in delta.get("reasoning_details") or ():
            self._take_detail(detail)
        content = delta.get("content") or delta.get("refusal") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        self._text.append(text)
        return text

    def _take_detail(self, piece: dict[str, Any]) -> None:
        """OpenRouter streams a block of reasoning in pieces, and its signature holds only for the whole."""
        last = self._details[-1] if self._details else {}
        if not last or "data" in piece or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            self._details.append(piece)
            return
        for key, value in piece.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _take_call(self, piece: dict[str, Any], whole: bool) -> None:
        function = piece.get("function") or {}
        call = self._latest_at.get(piece.get("index"))
        # Some endpoints give every call the same index, or none: there a new id and name begin the next call.
        if call is None or whole or (function.get("name") and call.id and piece.get("id") not in (None, "", call.id)):
            call = self._latest_at[piece.get("index")] = _CallPieces()
            self._calls.append(call)
        if not call.id and all(other.id != piece.get("id") for other in self._calls):
            call.id = piece.get("id") or ""
        call.name = call.name or function.get("name") or ""
        if (arguments := function.get("arguments")) is not None:
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if "extra_content" in piece:  # Gemini refuses a history that lacks the signature in it
            call.extra["extra_content"] = piece["extra_content"]

    def message(self) -> tuple[Message, dict[str, str]]:
        """The message for the history, valid whatever the model wrote, and by id why any call must not be run."""
        message, refused = self._said()
        if reasoning := self._reasoning_to_keep(message):
            message["reasoning"] = {"model": self._model, **reasoning}
        return message, refused

    def _reasoning_to_keep(self, message: Message) -> dict[str, Any]:
        """DeepSeek, Kimi and the models behind OpenRouter want it back with the calls."""
        kept = {"reasoning_content": "".join(self._reasoning), "reasoning_details": self._details}
        return {key: value for key, value in kept.items() if value and self._calls}

    def _said(self) -> tuple[Message, dict[str, str]]:
        text = strip_thinking(self.text)
        if not self._calls:
            return {"role": "assistant", "content": text or "(no text)"}, {}
        calls, refused = [], {}
        for call in self._calls:
            call.id = call.id or f"call_{secrets.token_hex(6)}"
            arguments = "".join(call.arguments).strip() or "{}"
            if problem := _arguments_problem(arguments):
                refused[call.id], arguments = problem, "{}"
            function = {"name": call.name or "unnamed", "arguments": arguments}
            calls.append({"id": call.id, "type": "function", "function": function, **call.extra})
        if self.finish_reason in ("length", "content_filter"):
            refused[self._calls[-1].id] = _CUT_OFF
        return {"role": "assistant", "content": text or None, "tool_calls": calls}, refused

    def usage(self, seconds: float) -> Usage:
        model, billed = self._model, billed_usd(self._usage)
        prompt = self._usage.get("prompt_tokens")
        details = self._usage.get("prompt_tokens_details") or {}
        read, written = details.get("cached_tokens"), details.get("cache_write_tokens")
        if not prompt:  # a gateway that does not count reports zeros
            return Usage(model=model, cost_usd=billed, seconds=seconds)
        usage = Usage(
            model=model,
            input_tokens=max(prompt - (read or 0) - (written or 0), 0),
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=self._usage.get("completion_tokens"),
            seconds=seconds,
        )
        return usage.model_copy(update={"cost_usd": cost_usd(usage) if billed is None else billed})


def _arguments_problem(arguments: str) -> str | None:
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError) as error:
        return f"The arguments were not valid JSON ({error}), so nothing was run. Call again with one JSON object."
    if isinstance(value, dict):
        return None
    what = "a string, perhaps JSON encoded twice" if isinstance(value, str) else "not an object"
    return f"The arguments were {what}, so nothing was run. Call again with one JSON object."


def tool_calls(message: Message) -> list[ToolCall]:
    calls = message.get("tool_calls") or ()
    return [ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in calls]


def unanswered_calls(history: list[Message]) -> list[ToolCall]:
    """The calls of the last reply that have no result yet. Results are stored in the order of the calls."""
    for answered, message in enumerate(reversed(history)):
        if message["role"] != "tool":
            return tool_calls(message)[answered:]
    return []


def tool_result(call: ToolCall, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call.id, "content": text}
