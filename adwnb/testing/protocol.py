"""The server's side of Chat Completions, whose form of a history the other APIs are brought into."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from adwnb.testing.steps import Reply, Request

_CHUNK = 40
CHARACTERS_PER_TOKEN = 4


def messages(body: dict[str, Any]) -> list[dict[str, Any]]:
    return list(body.get("messages", []))


def content(texts: Sequence[str], image_urls: Sequence[str | None]) -> str | list[dict[str, Any]]:
    text = "\n".join(filter(None, texts))
    images = [{"type": "image_url", "image_url": {"url": url}} for url in image_urls if url]
    return [{"type": "text", "text": text}, *images] if images else text


def add_call(history: list[dict[str, Any]], call_id: str, name: str, arguments: str) -> None:
    if not history or history[-1]["role"] != "assistant":
        history.append({"role": "assistant", "content": None})
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    history[-1].setdefault("tool_calls", []).append(call)


def history_problem(messages: list[dict[str, Any]]) -> str | None:
    """Why a real endpoint would refuse these messages."""
    waiting: list[str] = []
    for index, message in enumerate(messages):
        if message.get("role") == "tool":
            if message.get("tool_call_id") not in waiting:
                return f"messages[{index}] answers no tool call"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        if message.get("content") is None and not message.get("tool_calls"):
            return f"messages[{index}] has neither content nor tool calls"
        for call in message.get("tool_calls") or ():
            if not is_json_object(call["function"]["arguments"]):
                return f"the tool arguments in messages[{index}] are not a JSON object"
            if call["id"] in waiting:
                return f"messages[{index}] repeats a tool call id"
            waiting.append(call["id"])
    if waiting:
        return f"the tool call {waiting[0]} has no result"
    return None if messages else "there are no messages"


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (TypeError, ValueError):
        return False


def usage(reply: Reply, prompt_tokens: int, cached_tokens: int) -> dict[str, Any]:
    written = len(reply.text) + sum(len(call.arguments) for call in reply.calls)
    completion_tokens = written // CHARACTERS_PER_TOKEN + 1
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
        "prompt_tokens_details": {"cached_tokens": cached_tokens},
    }


def whole(request: Request, reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = tool_calls(request, reply)
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    return _head(request, "chat.completion") | {"choices": [choice], "usage": request.usage}


def events(request: Request, reply: Reply) -> Iterator[dict[str, Any]]:
    head = _head(request, "chat.completion.chunk")
    for delta in _deltas(request, reply):
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    if reply.broken:
        return
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": _finish_reason(reply)}]}
    if request.usage and request.body.get("stream_options", {}).get("include_usage"):
        yield head | {"choices": [], "usage": request.usage}


def _deltas(request: Request, reply: Reply) -> Iterator[dict[str, Any]]:
    yield {"role": "assistant"}
    for piece in pieces(reply.text):
        yield {"content": piece}
    for index, call in enumerate(tool_calls(request, reply)):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def pieces(text: str) -> list[str]:
    return [text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)]


def tool_calls(request: Request, reply: Reply) -> list[dict[str, Any]]:
    return [
        {
            "id": f"call_{len(request.messages)}_{index}",
            "type": "function",
            "function": {"name": call.tool, "arguments": call.arguments},
        }
        for index, call in enumerate(reply.calls)
    ]


def _finish_reason(reply: Reply) -> str:
    return reply.finish_reason or ("tool_calls" if reply.calls else "stop")


def _head(request: Request, kind: str) -> dict[str, Any]:
    return {"id": "chatcmpl-scripted", "object": kind, "created": 0, "model": request.body.get("model")}
