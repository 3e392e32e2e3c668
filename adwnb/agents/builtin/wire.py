"""The Chat Completions format: the bytes of a request, and a reply put together from its chunks."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adwnb.agents.builtin.tools import Tool, ToolCall
from adwnb.agents.prices import cost_usd
from adwnb.agents.replies import strip_thinking
from adwnb.journal.conversation import Message
from adwnb.schema.usage import Usage

PATH = "/chat/completions"
END_OF_STREAM = b"[DONE]"
_CUT_OFF = "Your reply was cut off at the output limit, so this call was not run. Do the work in smaller pieces."


class RequestBody:
    """Encodes each message once, so a turn costs little however long the history, and the prefix cannot drift."""

    def __init__(self, system_prompt: str, tools: Sequence[Tool]) -> None:
        specs = [{"type": "function", "function": tool.specification()} for tool in tools]
        self._tools = b'"tools":%b,' % _encode(specs) if specs else b""
        self._parts = [_encode({"role": "system", "content": system_prompt})]
        self._history: list[Message] | None = None

    def encode(self, history: list[Message], options: Mapping[str, Any]) -> bytes:
        if history is not self._history:  # compacted
            self._history, self._parts = history, self._parts[:1]
        self._parts += map(_encode, history[len(self._parts) - 1 :])
        return b'%b,%b"messages":[%b]}' % (_encode(options)[:-1], self._tools, b",".join(self._parts))


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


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

    def __init__(self) -> None:
        self.began = False
        self.finish_reason: str | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[_CallPieces] = []
        self._latest_at: dict[int | None, _CallPieces] = {}
        self._usage: dict[str, Any] = {}

    @property
    def text(self) -> str:
        return "".join(self._text)

    def take(self, chunk: dict[str, Any]) -> str:
        """Add a chunk, or a whole reply from an endpoint that does not stream. Returns the new text."""
        self.began = True
        self._usage = chunk.get("usage") or self._usage
        choice = (chunk.get("choices") or [{}])[0]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or choice.get("message") or {}
        for piece in delta.get("tool_calls") or ():
            self._take_call(piece, whole="delta" not in choice)
        self._reasoning.append(delta.get("reasoning_content") or "")
        content = delta.get("content") or delta.get("refusal") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        self._text.append(text)
        return text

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
        message: Message = {"role": "assistant", "content": text or None, "tool_calls": calls}
        if reasoning := "".join(self._reasoning):  # DeepSeek and Kimi want it back with the calls
            message["reasoning_content"] = reasoning
        return message, refused

    def usage(self, model: str, seconds: float) -> Usage:
        prompt = self._usage.get("prompt_tokens")
        details = self._usage.get("prompt_tokens_details") or {}
        read, written = details.get("cached_tokens"), details.get("cache_write_tokens")
        if not prompt:  # a gateway that does not count reports zeros
            return Usage(model=model, seconds=seconds)
        usage = Usage(
            model=model,
            input_tokens=max(prompt - (read or 0) - (written or 0), 0),
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=self._usage.get("completion_tokens"),
            seconds=seconds,
        )
        billed = self._usage.get("cost")  # OpenRouter says what it charged
        return usage.model_copy(update={"cost_usd": billed if isinstance(billed, float) else cost_usd(usage)})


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
