import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adwnb.agents.builtin import loop
from adwnb.agents.builtin.compaction import shorten
from adwnb.schema.errors import Failed
from adwnb.testing import Fault, call
from adwnb.testing.protocol import history_problem

TOO_LONG = Fault(400, "This model's maximum context length is 4000 tokens.")


def reads(agent, count):
    (agent.worktree / "big").write_text("some words\n" * 400)
    return [[call("read_file", path="big", offset=number + 1)] for number in range(count)]


def window(characters):
    return lambda request: TOO_LONG if len(json.dumps(request.messages)) > characters else "done"


def test_a_history_of_many_windows_is_shortened_until_it_fits(agent):
    assert agent.ask(*reads(agent, 40), window(16_000), prompt="The one task") == "done"
    _, task, log, *recent = agent.model.requests[-1].messages
    assert task["content"] == "The one task" and 'read_file {"path": "big", "offset": 1}' in log["content"]
    assert '"offset": 40' in recent[-2]["tool_calls"][0]["function"]["arguments"]
    agent.ask("again", command="fix")
    assert agent.model.requests[-1].messages[1:-2] == [task, log, *recent]


def test_a_huge_prompt_keeps_its_head_and_tail(agent):
    assert agent.ask(window(16_000), prompt="task " + "diff\n" * 50_000 + "format") == "done"
    prompt = agent.model.requests[-1].messages[1]["content"]
    assert prompt.startswith("task") and prompt.endswith("format") and "left out" in prompt


def test_a_window_that_nothing_fits_fails(agent):
    with pytest.raises(Failed, match="cannot be shortened"):
        agent.ask(*reads(agent, 3), TOO_LONG)


def test_a_known_window_is_never_overrun(agent, monkeypatch):
    monkeypatch.setattr(loop, "context_window", lambda model: 15_000)
    agent.ask(*reads(agent, 20), "done")
    assert 1 <= len(agent.notices) <= 2
    assert max(request.usage["prompt_tokens"] for request in agent.model.requests) < 15_000


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 9000), max_size=3), max_size=15))
def test_shortening_keeps_a_valid_history_with_every_prompt_and_comes_to_an_end(turns):
    history = [{"role": "user", "content": "prompt"}]
    for sizes in turns:
        calls = [{"id": str(n), "function": {"name": "bash", "arguments": "{}"}} for n in range(len(sizes))]
        history.append({"role": "assistant", "content": "text", "tool_calls": calls})
        results = [{"role": "tool", "tool_call_id": str(n), "content": "x" * size} for n, size in enumerate(sizes)]
        history += results or [{"role": "user", "content": "prompt"}]
    prompts = history.count(history[0])
    while history := shorten(history):
        assert history_problem(history) is None and history[-1]["role"] != "assistant"
        assert history.count({"role": "user", "content": "prompt"}) == prompts
