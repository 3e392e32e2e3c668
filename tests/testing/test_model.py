import openai
import pytest

from adwnb.testing import Fault, ScriptedModel, call


def ask(model, *messages, run="a", **options):
    messages = [{"role": "user", "content": text} if isinstance(text, str) else text for text in messages]
    headers = {"X-Adwnb-Run": run, "X-Adwnb-Command": "fix"}
    client = openai.OpenAI(base_url=model.url, api_key="dummy", max_retries=0, default_headers=headers)
    return client.chat.completions.create(model="m", messages=messages, **options)


def test_steps_go_in_order_per_run_and_a_repeated_history_gets_the_same_one():
    with ScriptedModel(fix=[Fault(500), "one", lambda request: {"n": len(request.messages)}]) as model:
        with pytest.raises(openai.InternalServerError):
            ask(model, "x")
        answers = [ask(model, text).choices[0].message.content for text in "xyxz"]
        with pytest.raises(openai.InternalServerError):
            ask(model, "x", run="b")
    assert answers == ["one", '{"n": 1}', "one", '{"n": 1}']


def test_the_official_client_can_read_the_stream():
    with ScriptedModel(fix=[[call("bash", command="x" * 100)]]) as model:
        *chunks, last = ask(model, "x", stream=True, stream_options={"include_usage": True})
    pieces = [piece.function.arguments for chunk in chunks for piece in chunk.choices[0].delta.tool_calls or ()]
    assert "".join(pieces) == call("bash", command="x" * 100).arguments
    assert last.usage.total_tokens == model.requests[0].usage["total_tokens"]


@pytest.mark.parametrize(("arguments", "results"), [("{}", 0), ("{}", 2), ("{", 1)])
def test_an_invalid_history_is_refused(arguments, results):
    reply = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "bash", "arguments": arguments}}]}
    with ScriptedModel(fix=["x"]) as model, pytest.raises(openai.BadRequestError, match="Invalid history"):
        ask(model, "x", reply, *[{"role": "tool", "tool_call_id": "1", "content": ""}] * results)
