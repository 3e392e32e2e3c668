"""The agent against llama.cpp's server, which is an implementation of both APIs that is not ours."""

import pytest

from adwnb.agents.builtin import wire
from adwnb.agents.builtin.tools import ToolCall
from adwnb.agents.local.server import shared_server
from adwnb.agents.local.weights import ensure_model
from adwnb.journal.conversation import Conversation


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_llama_cpp_reads_a_history_of_tool_use_and_refuses_only_the_image(
    embedded_model, agent, api, shot, monkeypatch
):
    server = shared_server(ensure_model(agent))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    (agent.folder / "commands").mkdir()
    (agent.folder / "commands/tell.md").write_text("---\ntools: bash\n---\nTell.")
    conversation = Conversation(agent.folder, "0.jsonl")
    conversation.remember(system_prompt="Answer with one word.")
    conversation.ask("Which word is in word.txt?", "task", [shot])
    used = ToolCall("call_1", "bash", '{"command": "cat word.txt"}')
    calls = [{"id": used.id, "type": "function", "function": {"name": used.name, "arguments": used.arguments}}]
    conversation.add({"role": "assistant", "content": "I will look.", "tool_calls": calls})
    conversation.add(wire.tool_result(used, "walrus"))
    agent.command, agent.model_name, agent.turn_limit = "tell", "embedded", 3
    # The model is real, so whatever it may ask to run is not run.
    monkeypatch.setattr(agent, "shell", lambda *arguments: pytest.fail("The word was in the history."))
    assert "walrus" in agent.resume().lower() and "walrus" in agent.text.lower()
    usage = agent.conversation.usages[-1]
    assert usage.tokens > 50 and usage.output_tokens > 0
    assert "without them" in agent.notices[-1]
