import json
from itertools import pairwise

import pytest

from adwnb.agents.builtin import BuiltinBackend
from adwnb.agents.builtin.files import WorktreeFile
from adwnb.agents.builtin.system_prompt import repository_map
from adwnb.agents.prices import cost_usd
from adwnb.schema.errors import Failed
from adwnb.schema.usage import Usage
from adwnb.testing import Call, Reply, call


def offered(request):
    return [tool["function"]["name"] for tool in request.body.get("tools", [])]


def test_works_with_tools_until_it_answers(agent):
    answer = agent.ask(
        [call("write_file", path="a/b.txt", content="héllo\u2028\n"), call("bash", command="cat a/b.txt; exit 3")],
        {"summary": "done"},
    )
    assert json.loads(answer) == json.loads(agent.text) == {"summary": "done"}
    assert agent.results == ["Wrote a/b.txt.", "héllo\n[exit code 3]"]
    assert [(name, ok) for name, _, ok in agent.tools] == [("write_file", True), ("bash", False)]
    assert {(request.run_id, request.command) for request in agent.model.requests} == {("run-1", "implement")}


def test_each_request_extends_the_last_even_when_files_and_command_change(agent):
    (agent.worktree / "AGENTS.md").write_bytes("\ufeffUse tabs, café.\r\n".encode())
    agent.use(call("write_file", path="AGENTS.md", content="other"), call("write_file", path="new.py", content=""))
    refusal = agent.use(call("write_file", path="x", content=""), command="review")
    system = agent.model.requests[0].messages[0]["content"]
    assert "\n\nUse tabs, café.\n" in system and "./: AGENTS.md" in system
    for earlier, later in pairwise(agent.model.requests):
        assert later.body | {"messages": later.messages[: len(earlier.messages)]} == earlier.body
    assert "read-only" in refusal and not (agent.worktree / "x").exists()


@pytest.mark.parametrize(("command", "tools"), [("review", ["bash", "read_file"]), ("classify_issue", [])])
def test_offers_only_the_tools_of_the_command(agent, command, tools):
    assert "not available" in agent.use(call("write_file", path="x", content=""), command=command)
    assert offered(agent.model.requests[0]) == tools
    assert not (agent.worktree / "x").exists()


def test_a_linked_agents_md_outside_the_worktree_is_not_sent(agent):
    (agent.folder / "private").write_text("private words")
    (agent.worktree / "AGENTS.md").symlink_to(agent.folder / "private")
    agent.ask("done")
    assert "private words" not in str(agent.model.requests[0].body)


def test_the_map_of_a_huge_repository_is_short_and_names_its_top():
    paths = ["README.md", *(f"src/p{a}/m{b}/f{c}.py" for a in range(30) for b in range(30) for c in range(20))]
    text = repository_map(paths)
    assert len(text) < 4100 and "README.md" in text and "p7/ (600 files)" in text


@pytest.mark.parametrize("arguments", ['{"command": "touch x', "", json.dumps('{"command": "touch x"}'), "[1]", "null"])
def test_broken_arguments_get_one_error_and_the_history_stays_valid(agent, arguments):
    assert agent.ask([Call("bash", arguments), call("bash", command="echo ok")], "done") == "done"
    assert agent.results[0].startswith("Error:") and agent.results[1:] == ["ok\n[exit code 0]"]
    assert not (agent.worktree / "x").exists()


def test_an_unknown_tool_is_told_the_near_one(agent):
    assert "Did you mean read_file" in agent.use(call("readfile", path="x"))


def test_a_call_cut_off_by_the_length_limit_is_paid_for_but_not_run(agent):
    calls = [call("bash", command="touch whole"), call("bash", command="touch cut")]
    agent.ask(Reply(calls=calls, finish_reason="length"), "done")
    assert agent.files() == ["whole"] and "cut off" in agent.results[1]
    assert len(agent.conversation.usages) == 2


@pytest.mark.parametrize("thinking", ['<think>{"summary": "draft"}</think>\n', "let me see</think>"])
def test_thinking_is_not_kept(agent, thinking):
    assert agent.ask(thinking + '{"summary": "final"}') == '{"summary": "final"}'


def test_an_empty_reply_leaves_a_history_that_can_go_on(agent):
    agent.ask("")
    assert agent.ask("done") == "done"


def test_tokens_do_not_overlap_and_each_call_is_priced(agent):
    agent.use(call("bash", command="true"), model="gpt-5")
    reported, usage = agent.model.requests[1].usage, agent.conversation.usages[1]
    assert usage.cache_read_tokens == agent.model.requests[0].usage["prompt_tokens"]
    assert usage.tokens == reported["total_tokens"]
    expected = usage.input_tokens * 1.25 + usage.cache_read_tokens * 0.125 + usage.output_tokens * 10
    assert usage.cost_usd == pytest.approx(expected / 1e6)


def test_prices_are_known_for_the_defaults_and_not_for_local_models():
    def cost(model):
        return cost_usd(Usage(model=model, input_tokens=1000, output_tokens=10))

    assert all(cost(model) > 0 for model in BuiltinBackend().default_models.values())
    assert cost("openai/gpt-5.4") == cost("gpt-5.4")
    assert cost("deepseek-r1:8b") is None


@pytest.mark.parametrize(("model", "usage"), [("gpt-5.4", False), ("homemade", True)])
def test_an_unknown_cost_is_not_zero_and_the_turn_limit_holds(agent, model, usage):
    agent.turn_limit = 3
    with pytest.raises(Failed, match="turn limit"):
        agent.ask(Reply(calls=[call("bash", command="true")], usage=usage), model=model)
    assert [usage.cost_usd for usage in agent.conversation.usages] == [None] * 3


def test_the_budget_stops_a_model_whose_every_reply_is_malformed(agent):
    def budget():
        if sum(usage.cost_usd for usage in agent.conversation.usages) > 0.005:
            raise Failed("budget")

    agent.before_model_call = budget
    with pytest.raises(Failed, match="budget"):
        agent.ask([Call("bash", "{")])
    assert len(agent.model.requests) == len(agent.conversation.usages) < 20


def interrupt_once(monkeypatch, owner, name, after):
    original = getattr(owner, name)

    def interrupted(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        if after:
            original(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, interrupted)


def test_an_interrupted_command_is_reported_and_the_next_one_runs(agent, monkeypatch):
    interrupt_once(monkeypatch, agent, "shell", after=True)
    with pytest.raises(KeyboardInterrupt):
        agent.use(call("bash", command="echo 1 >> log"), call("bash", command="echo 2 >> log"))
    assert agent.resume() == "done"
    assert (agent.worktree / "log").read_text() == "1\n2\n"
    assert "cut off midway" in agent.results[0] and len(agent.model.requests) == 2


def test_a_stored_reply_is_carried_out_and_not_bought_again(agent, monkeypatch):
    interrupt_once(monkeypatch, agent, "record_reply", after=True)
    with pytest.raises(KeyboardInterrupt):
        agent.use(call("bash", command="echo ran"))
    agent.resume()
    assert agent.results == ["ran\n[exit code 0]"] and len(agent.model.requests) == 2


@pytest.mark.parametrize("written", [False, True])
def test_an_interrupted_edit_is_applied_exactly_once(agent, monkeypatch, written):
    (agent.worktree / "f").write_text("a\n")
    interrupt_once(monkeypatch, WorktreeFile, "write", after=written)
    with pytest.raises(KeyboardInterrupt):
        agent.use(call("edit_file", path="f", old="a\n", new="a\nb\n"))
    agent.resume()
    assert (agent.worktree / "f").read_text() == "a\nb\n" and agent.results == ["Edited f."]


def test_an_interrupted_write_does_not_overwrite_a_later_hand_edit(agent, monkeypatch):
    interrupt_once(monkeypatch, WorktreeFile, "write", after=True)
    with pytest.raises(KeyboardInterrupt):
        agent.use(call("write_file", path="f", content="agent"))
    (agent.worktree / "f").write_text("person")
    agent.resume()
    assert (agent.worktree / "f").read_text() == "person" and "changed since" in agent.results[0]
