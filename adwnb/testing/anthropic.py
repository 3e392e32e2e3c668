"""The server's side of Anthropic's Messages API."""

import json
from collections.abc import Iterator
from typing import Any

from adwnb.testing import protocol
from adwnb.testing.steps import Reply, Request

Json = dict[str, Any]
_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def messages(body: Json) -> list[Json]:
    """The history in the form of Chat Completions."""
    history: list[Json] = [{"role": "system", "content": _content(body["system"])}] if body.get("system") else []
    for message in body["messages"]:
        blocks = _blocks(message["content"])
        for block in blocks:
            if block["type"] == "tool_result":
                result = _content(block.get("content", ""))
                history.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": result})
        if said := _content(blocks):
            history.append({"role": message["role"], "content": said})
        for block in blocks:
            if block["type"] == "tool_use":
                protocol.add_call(history, block["id"], block["name"], json.dumps(block["input"]))
    return history


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _content(content: str | list[Json]) -> str | list[Json]:
    sources = [block["source"] for block in _blocks(content) if block["type"] == "image"]
    images = [source.get("url") or f"data:{source['media_type']};base64,{source['data']}" for source in sources]
    return protocol.content([block.get("text", "") for block in _blocks(content)], images)


def whole(request: Request, reply: Reply) -> Json:
    content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    for call in protocol.tool_calls(request, reply):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        given = json.loads(arguments) if protocol.is_json_object(arguments) else {}
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": given})
    return {
        "id": f"msg_{len(request.messages)}",
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "content": content,
        "stop_reason": _STOP_REASONS.get(reply.finish_reason or "", "tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
        "usage": _usage(request.usage) if request.usage else {"input_tokens": 0, "output_tokens": 0},
    }


def _usage(usage: Json) -> Json:
    """Of the prompt that was not in the cache, half is written to it, so that no two counts are alike."""
    read = usage["prompt_tokens_details"]["cached_tokens"]
    written = (usage["prompt_tokens"] - read) // 2
    return {
        "input_tokens": usage["prompt_tokens"] - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": usage["completion_tokens"],
    }


def events(request: Request, reply: Reply) -> Iterator[Json]:
    message = whole(request, reply)
    start = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | start}
    texts = [reply.text] * bool(reply.text) + [call.arguments for call in reply.calls]
    for index, (block, text) in enumerate(zip(message["content"], texts, strict=True)):
        is_text = block["type"] == "text"
        empty: Json = {"text": ""} if is_text else {"input": {}}
        kind, key = ("text_delta", "text") if is_text else ("input_json_delta", "partial_json")
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for piece in protocol.pieces(text):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"type": "content_block_stop", "index": index}
    if not reply.broken:
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": message["usage"]}
        yield {"type": "message_stop"}
