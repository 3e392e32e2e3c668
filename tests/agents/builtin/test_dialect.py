import json

import httpx2
import pytest

from adwnb.agents.builtin import BuiltinBackend, responses, wire
from adwnb.agents.prices import context_window
from adwnb.schema.config import Config
from adwnb.schema.errors import UsageError
from adwnb.testing import Fault, call

TRUE = [call("bash", command="true")]
AZURE = "https://shop.openai.azure.com"
DEPLOYMENT = f"{AZURE}/openai/deployments/big/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("base", "url", "key_header"),
    [
        ("", "https://api.openai.com/v1/responses", False),
        ("https://eu.api.openai.com/v1/", "https://eu.api.openai.com/v1/responses", False),
        ("https://api.openai.com.example/v1", "https://api.openai.com.example/v1/chat/completions", False),
        ("http://localhost:11434/v1", "http://localhost:11434/v1/chat/completions", False),
        (f"{AZURE}/", f"{AZURE}/openai/v1/responses", True),
        (f"{AZURE}/openai/v1/", f"{AZURE}/openai/v1/responses", True),
        (f"{AZURE}/openai/responses?api-version=1", f"{AZURE}/openai/responses?api-version=1", True),
        (DEPLOYMENT, DEPLOYMENT, True),
    ],
)
def test_the_address_decides_the_api_and_the_key_header(agent, monkeypatch, base, url, key_header):
    requests = []

    def in_place_of_the_network(client, request, **options):
        requests.append(request)
        return httpx2.Response(200, json={"output": [], "choices": [{"finish_reason": "stop"}]}, request=request)

    monkeypatch.setattr(httpx2.Client, "send", in_place_of_the_network)
    monkeypatch.setenv("OPENAI_BASE_URL", base)
    agent.ask()
    assert [str(request.url) for request in requests] == [url]
    assert requests[0].headers.get("api-key") == ("scripted-dummy-key" if key_header else None)


def test_the_default_models_are_in_the_price_tables():
    assert all(map(context_window, BuiltinBackend().default_models.values()))


def test_effort_comes_from_the_command_or_else_the_tier(agent, api):
    def effort(tier, command="implement"):
        agent.tier = tier
        agent.ask("done", command=command)
        body = agent.model.requests[-1].body
        return body.get("reasoning_effort") if api == "chat" else body.get("reasoning", {}).get("effort")

    agent.config = Config(api=api, effort={"base": "low", "heavy": "high"})
    assert [effort(tier) for tier in ("light", "base", "heavy", None)] == [None, "low", "high", "low"]
    (agent.folder / "commands").mkdir()
    (agent.folder / "commands/ponder.md").write_text("---\neffort: xhigh\n---\nThink.")
    assert effort("base", "ponder") == "xhigh"
    (agent.folder / "commands/ponder.md").write_text("---\neffort: huge\n---\nThink.")
    with pytest.raises(UsageError, match=r"ponder.md:2: `effort` must be one of none, minimal"):
        effort("base", "ponder")


def test_only_anthropics_models_get_cache_marks_until_they_are_refused(agent):
    def marked(request):
        return [n for n, message in enumerate(request.body["messages"]) if "cache_control" in json.dumps(message)]

    agent.ask(TRUE, TRUE, Fault(400, "cache_control: not permitted"), "done", model="anthropic/claude-sonnet-4.6")
    agent.ask("done", command="fix")
    assert list(map(marked, agent.model.requests)) == [[0, 1], [0, 1, 3], [0, 3, 5], [], []]


def test_signed_reasoning_is_put_together_from_its_pieces():
    reply, block = wire.Reply("m"), {"type": "reasoning.text", "index": 0}
    for piece in ({"text": "Let me", "signature": ""}, {"text": " look"}, {"signature": "signed"}):
        reply.take({"choices": [{"delta": {"reasoning_details": [block | piece]}}]})
    reply.take({"choices": [{"delta": {"tool_calls": [{"id": "a", "function": {"name": "bash"}}]}}]})
    message, _ = reply.message()
    details = wire.chat_message(message, [], message["reasoning"])["reasoning_details"]
    assert details == [block | {"text": "Let me look", "signature": "signed"}]


@pytest.mark.parametrize(
    "event",
    [{"type": "error", "message": "Oops"}, {"type": "response.failed", "response": {"error": {"message": "Oops"}}}],
)
def test_an_error_event_is_an_error(event):
    assert responses.Reply("m").error_in(event)["message"] == "Oops"
