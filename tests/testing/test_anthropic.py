import json
from urllib.request import urlopen

from adwnb.testing import Reply, ScriptedModel, call


def post(model, *messages, **options):
    body = {"model": "m", "system": "Be brief", "messages": messages, **options}
    with urlopen(f"{model.url}/messages?beta=true", json.dumps(body).encode()) as response:
        return response.read().decode()


def test_a_conversation_with_a_tool_and_the_cache():
    user = {"role": "user", "content": "x" * 400}
    with ScriptedModel(default=[Reply("Looking", [call("Bash", command="ls")]), "y" * 100]) as model:
        first = json.loads(post(model, user))
        result = {"type": "tool_result", "tool_use_id": first["content"][1]["id"], "content": "calc.py"}
        history = user, {"role": "assistant", "content": first["content"]}, {"role": "user", "content": [result]}
        lines = post(model, *history, stream=True).splitlines()
    events = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    assert "".join(event.get("delta", {}).get("text", "") for event in events) == "y" * 100
    assert [message["role"] for message in model.requests[1].messages] == ["system", "user", "assistant", "tool"]
    usage = events[-2]["usage"]
    assert usage["cache_read_input_tokens"] == model.requests[0].usage["prompt_tokens"]
    assert usage["cache_creation_input_tokens"] > 0
    assert sum(usage.values()) == model.requests[1].usage["total_tokens"]
