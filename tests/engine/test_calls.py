"""Envelopes, corrections, gates and the budget."""

import json
from itertools import pairwise

import pytest

import adwnb as adw
from adwnb.testing import Reply
from tests.project import BUGGY, FIXED, TASK, bash, change, commit, events, git, put, write

FIX = [write("calc.py", FIXED)]


def last_prompt(model):
    return [m for m in model.requests[-1].messages if m["role"] == "user"][-1]["content"]


def test_json_and_gate_corrections_are_counted_apart_in_one_conversation(repo, model):
    model.script["implement"] = [FIX, "done", change("a.py"), '{"summary": 1', change(), change("calc.py")]
    assert adw.build(adw.start(TASK, repo=repo)).changed_files == ["calc.py"]
    histories = [request.messages for request in model.requests]
    assert len(histories) == 6
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(histories))


def test_malformed_json_gets_two_corrections_whatever_retries_is(repo, model):
    model.script["classify_issue"] = [{"summary": "no class"}]
    with pytest.raises(adw.Rejected, match="issue_class"):
        adw.classify(adw.start(TASK, repo=repo), retries=0)
    assert len(model.requests) == 3


@pytest.mark.parametrize(("retries", "calls"), [(0, 2), (None, 4)])
def test_gate_corrections_are_bounded(repo, model, retries, calls):
    model.script["implement"] = [FIX, change("calc.py", "other.py")]
    run = adw.start(TASK, repo=repo)
    with pytest.raises(adw.Rejected, match=r"other\.py"):
        adw.build(run, retries=retries)
    assert len(model.requests) == calls
    with pytest.raises(adw.Rejected, match=r"other\.py"):
        run.finish()


@pytest.mark.parametrize(
    ("command", "claim"),
    [
        ("echo x > 'né w.txt'", ["./né w.txt"]),
        ("rm README.md", ["README.md"]),
        ("git mv README.md READ.md", ["READ.md"]),
        ("echo x > new.txt && git add -A && git commit -qm mine", ["new.txt"]),
        ("rm README.md && mkdir README.md && echo x > README.md/a", ["README.md", "README.md/a"]),
        ("echo x > a.txt; PYTHONDONTWRITEBYTECODE= python -m pytest; git init -q nested", ["a.txt"]),
    ],
)
def test_honest_claims_pass(repo, model, command, claim):
    model.script["implement"] = [[bash(command)], change(*claim)]
    run = adw.start(TASK, repo=repo)
    adw.build(run, retries=0)
    assert git(run.worktree, "rev-parse", "HEAD") == git(repo, "rev-parse", run.state.branch_name)
    assert "pycache" not in git(repo, "ls-tree", "-r", run.state.branch_name)


def test_a_change_hidden_from_git_is_seen(repo, model):
    hide = "git update-index --assume-unchanged README.md; echo '# CALC' > README.md"
    model.script["implement"] = [[bash(hide), *FIX], change("calc.py"), change("calc.py", "README.md")]
    adw.build(adw.start(TASK, repo=repo))
    assert "README.md: changed, but is not in changed_files" in last_prompt(model)


def test_a_reviewer_that_writes_is_rolled_back_on_record(repo, model):
    model.script["review"] = [[bash("sed -i 's/a + b/b + a/' calc.py")], {"summary": "ok", "approved": True}]
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert adw.review(run).approved
    assert (run.worktree / "calc.py").read_text() == FIXED
    breaches = [e["items"][0] for e in events(run, "gate_checked") if e["gate"] == "write_limits"]
    assert (breaches[0]["item"], breaches[0]["ok"]) == ("calc.py", False)


def test_an_agent_that_gives_up_is_not_pressed(repo, model):
    model.script["implement"] = [{"status": "fail", "summary": "The task contradicts itself"}]
    with pytest.raises(adw.Rejected, match="contradicts itself"):
        adw.build(adw.start(TASK, repo=repo))
    assert len(model.requests) == 1


def test_a_model_cannot_label_its_verdict_with_a_tree(repo, model):
    model.script["review"] = [{"summary": "ok", "approved": True, "tree": {"a": 1}}]
    run = adw.start(TASK, repo=repo)
    assert adw.review(run).tree == git(repo, "rev-parse", "HEAD^{tree}")


def test_the_budget_stops_a_run_and_a_raised_one_lets_it_go_on(repo, model):
    from adwnb.engine.settings import reload_config

    put(repo, {"adwnb.toml": "[limits]\nusd = 0.0001\n"})
    run = adw.start(TASK, repo=repo)
    with pytest.raises(adw.Failed, match=r"limits\.usd"):
        adw.build(run)
    assert (run.state.status, len(model.requests)) == ("failed", 1)
    put(repo, {"adwnb.toml": "[limits]\nusd = 1\n"})
    reload_config(run.session)
    adw.build(run)
    assert len(model.requests) == 2


def test_an_unknown_cost_is_not_zero_and_the_turn_limit_holds(repo, model):
    put(repo, {"adwnb.toml": "[limits]\nturns = 3\n"})
    model.script["implement"] = [Reply(calls=[bash("true")], usage=False)]
    run = adw.start(TASK, repo=repo)
    with pytest.raises(adw.Failed, match="3 turns"):
        adw.build(run)
    assert (run.state.cost_usd, len(model.requests)) == (None, 3)


def test_a_users_phase_with_its_own_envelope_and_gates(repo, model):
    class Findings(adw.Envelope):
        places: list[str]

    def names_a_place(envelope, run):
        return adw.GateReport().check("places", envelope.places, "name at least one")

    @adw.phase(kind="agent", owner="scout", description="Locate the code that the request touches")
    def scout(ph, question: str) -> Findings:
        ph.log(lines=ph.shell("wc -l < calc.py").output.strip())
        return ph.call("/scout", question, output_type=Findings, gates=[adw.gates.artifacts_exist, names_a_place])

    commit(repo, {"commands/scout.md": "---\nwrites: []\n---\nFind: $1"})
    model.script["scout"] = [
        {"summary": "s", "places": [], "artifacts": ["../outside"]},
        {"summary": "s", "places": ["calc.py"], "artifacts": ["calc.py"]},
    ]
    run = adw.start(TASK, repo=repo, requires=["/scout"])
    assert scout(run, "Where is add?").places == ["calc.py"]
    assert "outside the worktree" in last_prompt(model) and "names_a_place" in last_prompt(model)
    assert events(run, "logged")[0]["facts"] == {"lines": "6"}
    assert json.loads((run.folder / "agents/scout/envelope.json").read_text())["places"] == ["calc.py"]
    assert run.finish().proof == []


def test_tests_pass_sends_the_output_back(repo, model):
    model.script["implement"] = [[write("calc.py", BUGGY + "#\n")], change("calc.py"), FIX, change("calc.py")]
    adw.build(adw.start(TASK, repo=repo), gates=[adw.gates.tests_pass("python -m pytest -q")])
    assert "assert -1 == 5" in last_prompt(model)


@pytest.mark.parametrize("description", ["", "  ", "Scout code", "The scout_code phase."])
def test_a_description_must_say_something(description):
    def scout_code(ph): ...

    with pytest.raises(adw.UsageError, match="description"):
        adw.phase(kind="agent", owner="scout", description=description)(scout_code)
