"""The server's side of OpenAI's Responses API. It stores nothing, so a client has to send the whole history."""

import json
from collections.abc import Iterator
from typing import Any

from adwnb.testing import protocol
from adwnb.testing.steps import Reply, Request

Json = dict[str, Any]
_CALLS = ("function_call", "custom_tool_call")
_STOPPED_BY = {"length": "max_output_tokens", "content_filter": "content_filter"}


def messages(body: Json) -> list[Json]:
    """The history in the form of Chat Completions. Raises `ValueError` for what a real endpoint would refuse."""
    history: list[Json] = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    _check_reasoning(items)
    for item in items:
        kind = item.get("type", "message")
        if kind == "message":
            role = "system" if item["role"] == "developer" else item["role"]
            history.append({"role": role, "content": _content(item["content"])})
        elif kind == "function_call":
            protocol.add_call(history, item["call_id"], item["name"], item["arguments"])
        elif kind == "custom_tool_call":
            protocol.add_call(history, item["call_id"], item["name"], json.dumps({"input": item["input"]}))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            history.append({"role": "tool", "tool_call_id": item["call_id"], "content": _content(item["output"])})
    return history


def _check_reasoning(items: list[Json]) -> None:
    for index, (item, following) in enumerate(zip(items, [*items[1:], {}], strict=False)):
        if item.get("type") != "reasoning":
            continue
        if not item.get("encrypted_content") or "summary" not in item:
            raise ValueError(f"the reasoning item input[{index}] lacks its encrypted content or its summary")
        if following.get("type") not in _CALLS and following.get("role") != "assistant":
            raise ValueError(f"the reasoning item input[{index}] comes without the item that followed it")


def _content(content: str | list[Json]) -> str | list[Json]:
    if isinstance(content, str):
        return content
    return protocol.content([part.get("text", "") for part in content], [p.get("image_url") for p in content])


def whole(request: Request, reply: Reply) -> Json:
    reason = _STOPPED_BY.get(reply.finish_reason or "")
    return {
        "id": f"resp_{len(request.messages)}",
        "object": "response",
        "created_at": 0,
        "model": request.body.get("model"),
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "output": list(_output(request, reply)),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": _usage(request.usage) if request.usage else None,
    }


def _output(request: Request, reply: Reply) -> Iterator[Json]:
    turn = len(request.messages)
    yield {"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": f"sealed-thoughts-{turn}"}
    if reply.text or not reply.calls:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        yield {"type": "message", "id": f"msg_{turn}", "role": "assistant", "status": "completed", "content": content}
    for call in protocol.tool_calls(request, reply):
        ids = {"id": f"fc_{call['id']}", "call_id": call["id"]}
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if name in _custom_tools([*request.body.get("tools", ()), *request.body["input"]]):
            yield {"type": "custom_tool_call", **ids, "name": name, "input": arguments}
        else:
            yield {"type": "function_call", "status": "completed", **ids, **call["function"]}


def _custom_tools(declared: list[Any]) -> Iterator[str]:
    """The tools that take plain text. They can be declared inside a namespace or an input item."""
    for tool in declared:
        if isinstance(tool, dict):
            yield from [tool["name"]] if tool.get("type") == "custom" else _custom_tools(tool.get("tools", []))


def _usage(usage: Json) -> Json:
    return {
        "input_tokens": usage["prompt_tokens"],
        "input_tokens_details": usage["prompt_tokens_details"] | {"cache_write_tokens": 0},
        "output_tokens": usage["completion_tokens"],
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": usage["total_tokens"],
    }


def events(request: Request, reply: Reply) -> Iterator[Json]:
    for number, (kind, fields) in enumerate(_events(whole(request, reply), reply.broken)):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _events(response: Json, broken: bool) -> Iterator[tuple[str, Json]]:
    yield "created", {"response": response | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        empty: Json = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        yield "output_item.added", {"output_index": index, "item": item | empty}
        yield from _deltas(item, {"output_index": index, "item_id": item["id"]})
        yield "output_item.done", {"output_index": index, "item": item}
    if not broken:
        yield response["status"], {"response": response}


def _deltas(item: Json, place: Json) -> Iterator[tuple[str, Json]]:
    if item["type"] == "function_call":
        for piece in protocol.pieces(item["arguments"]):
            yield "function_call_arguments.delta", place | {"delta": piece}
        yield "function_call_arguments.done", place | {"arguments": item["arguments"], "name": item["name"]}
    for index, part in enumerate(item.get("content", ())):
        where = place | {"content_index": index}
        yield "content_part.added", where | {"part": part | {"text": ""}}
        for piece in protocol.pieces(part["text"]):
            yield "output_text.delta", where | {"delta": piece, "logprobs": []}
        yield "output_text.done", where | {"text": part["text"], "logprobs": []}
        yield "content_part.done", where | {"part": part}
