import openai
import pytest
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from adwnb.testing import Reply, ScriptedModel, call

USER = {"role": "user", "content": "x" * 400}
BASH = call("bash", command="x" * 100)


def stream(model, *items):
    client = openai.OpenAI(base_url=model.url, api_key="dummy", max_retries=0)
    events = client.responses.create(model="m", instructions="Be brief", input=list(items), stream=True)
    return [TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict()) for event in events]


def test_a_conversation_in_the_official_types():
    with ScriptedModel(default=[Reply("Looking", [BASH]), Reply("Do", finish_reason="length")]) as model:
        events = stream(model, USER)
        first = events[-1].response
        result = {"type": "function_call_output", "call_id": first.output[-1].call_id, "output": "ok"}
        second = stream(model, USER, *[item.to_dict() for item in first.output], result)[-1].response
    assert "".join(event.delta for event in events if event.type.endswith(".delta")) == "Looking" + BASH.arguments
    assert [item.type for item in first.output] == ["reasoning", "message", "function_call"]
    assert second.incomplete_details.reason == "max_output_tokens"
    assert second.usage.input_tokens_details.cached_tokens == first.usage.input_tokens > 100
    assert [message["role"] for message in model.requests[1].messages] == ["system", "user", "assistant", "tool"]


@pytest.mark.parametrize(
    "items",
    [
        [{"type": "reasoning", "summary": [], "encrypted_content": "x"}, USER],
        [{"type": "reasoning", "summary": []}, {"role": "assistant", "content": "x"}, USER],
        [{"type": "function_call", "call_id": "1", "name": "bash", "arguments": "{}"}],
        [{"type": "function_call_output", "call_id": "1", "output": ""}],
    ],
)
def test_an_invalid_history_is_refused(items):
    with ScriptedModel(default=["x"]) as model, pytest.raises(openai.BadRequestError, match="Invalid history"):
        stream(model, USER, *items)
