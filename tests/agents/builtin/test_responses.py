import json
from itertools import pairwise

import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import ConfigDict, TypeAdapter, ValidationError

from adwnb.schema.config import Config
from adwnb.schema.errors import Failed
from adwnb.testing import Fault, Reply, call

TRUE = [call("bash", command="true")]
NEEDS_RESPONSES = Fault(400, "Function tools with reasoning_effort are not supported. Please use /v1/responses.")


@pytest.fixture
def responding(agent):
    agent.config = Config(api="responses")
    return agent


def thoughts(request):
    return [item["encrypted_content"] for item in request.body["input"] if item["type"] == "reasoning"]


def whole(*output, **fields):
    return Fault(200, {"status": "completed", "error": None, "output": list(output), **fields})


def said(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}


def test_each_request_extends_the_last_across_resumes_and_phases(agent, api, shot, sent):
    agent.turn_limit = 2
    with pytest.raises(Failed, match="turn limit"):
        agent.ask(Reply("Café first", [*TRUE, *TRUE]), TRUE, "done", images=[shot])
    agent.turn_limit = 9
    assert agent.resume() == "done" and agent.ask("fixed", command="fix") == "fixed"
    assert len(sent) == 4 and all(later.content.startswith(one.content[:-2]) for one, later in pairwise(sent))
    assert agent.text == "Café firstdonefixed"
    usage, reported = agent.conversation.usages[-1], agent.model.requests[-1].usage
    assert usage.tokens == reported["total_tokens"] and usage.cache_read_tokens > 0 and usage.cost_usd > 0


def test_what_is_sent_fits_the_types_of_the_openai_package(agent, api, shot):
    def unrolled(value):
        """Pydantic checks an `Iterable` only as it is read."""
        if isinstance(value, dict):
            return {key: unrolled(item) for key, item in value.items()}
        return [unrolled(item) for item in value] if hasattr(value, "__iter__") and type(value) is not str else value

    agent.config = Config(api=api, effort="high")
    agent.ask(Reply("Looking", TRUE), TRUE, "done", images=[shot])
    agent.ask("fixed", command="fix")
    kind = CompletionCreateParamsStreaming if api == "chat" else ResponseCreateParamsStreaming
    adapter = TypeAdapter(list[kind], config=ConfigDict(extra="forbid"))
    body = agent.model.requests[-1].body
    assert unrolled(adapter.validate_python([body])) == [body]
    with pytest.raises(ValidationError):
        unrolled(adapter.validate_python([json.loads(json.dumps(body).replace('"arguments"', '"args"'))]))


def test_reasoning_goes_back_to_its_own_model_only(responding):
    responding.ask(TRUE, TRUE, "done")
    last = responding.model.requests[-1]
    assert thoughts(last) == ["sealed-thoughts-2", "sealed-thoughts-4"]
    assert last.body["store"] is False and last.body["include"] == ["reasoning.encrypted_content"]
    responding.ask(TRUE, "fixed", command="fix", model="gpt-5.5")
    assert [len(thoughts(request)) for request in responding.model.requests[-2:]] == [0, 1]
    responding.config = Config(api="chat")
    assert responding.ask("again", command="fix", model="gpt-5.5") == "again"
    assert "sealed" not in str(responding.model.requests[-1].body)


def test_items_go_back_in_their_order_without_reasoning_that_cannot(responding):
    a, b, last = ({"type": "reasoning", "id": name, "encrypted_content": name} for name in "abz")
    used = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": '{"command": "true"}'}
    output = a, {"type": "reasoning", "id": "unsealed"}, said("Looking", phase="commentary"), b, used, last
    responding.ask(whole(*output), "done")
    items = responding.model.requests[-1].body["input"][1:]
    labels = [item.get("id") or item.get("phase") or item["type"] for item in items]
    assert labels == ["a", "commentary", "b", "function_call", "function_call_output"]


def test_reasoning_that_the_endpoint_cannot_read_is_forgotten(responding):
    responding.ask(TRUE, Fault(400, "The encrypted content could not be verified."), TRUE, "done")
    assert [thoughts(request) for request in responding.model.requests[-2:]] == [[], ["sealed-thoughts-4"]]


def test_a_model_that_does_not_reason_is_not_asked_for_reasoning(responding):
    assert responding.ask(Fault(400, "Encrypted content is not supported with this model."), "done") == "done"
    assert "include" not in responding.model.requests[-1].body


def test_auto_moves_to_responses_when_told_to_and_stays_there(agent):
    assert agent.ask(NEEDS_RESPONSES, TRUE, "done") == "done"
    agent.ask("fixed", command="fix")
    assert [request.path for request in agent.model.requests] == ["/v1/chat/completions", *["/v1/responses"] * 3]


def test_chat_never_moves_and_names_the_setting(agent):
    agent.config = Config(api="chat", effort="high")
    with pytest.raises(Failed, match="the setting `api`"):
        agent.ask(NEEDS_RESPONSES)
    assert len(agent.model.requests) == 1


def test_an_endpoint_that_refuses_both_apis_is_not_asked_for_ever(agent):
    with pytest.raises(Failed, match="not supported"):
        agent.ask(NEEDS_RESPONSES, Fault(400, "The Responses API is not supported."))
    assert len(agent.model.requests) == 2


def test_broken_and_cut_off_replies_run_nothing(responding, waits):
    touch = [call("bash", command="touch x")]
    failed = whole(error={"code": "server_error", "message": "Oops"})
    assert responding.ask(Reply(calls=touch, broken=True), failed, Reply("", touch, "length"), "done") == "done"
    assert responding.files() == [] and "cut off" in responding.results[0]
    assert [usage.cost_usd is None for usage in responding.conversation.usages] == [True, False, False]


@pytest.mark.parametrize(
    ("billing", "usd"),
    [
        ({}, 0.0025 + 0.015),
        ({"cost": 0.5}, 0.5),
        ({"cost": 0}, 0),
        ({"cost": -1}, 0.0025 + 0.015),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
    ],
)
def test_a_reported_cost_beats_the_list_price(agent, api, billing, usd):
    names = ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
    choices = [{"message": {"content": "done"}, "finish_reason": "stop"}]
    agent.ask(whole(said("done"), choices=choices, usage=dict.fromkeys(names, 1000) | billing))
    assert agent.conversation.usages[0].cost_usd == pytest.approx(usd)
