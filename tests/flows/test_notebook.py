"""What a flow compiles to, and what that does."""

import ast
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adwnb as adw
from adwnb.flows.flow import Flow
from adwnb.flows.notebook import notebook_of
from adwnb.flows.rules import faults_of
from adwnb.flows.templates import TEMPLATES
from adwnb.journal.decisions import Ballot
from adwnb.schema.bundled import NOTEBOOKS
from tests.flows.drafts import STEPS, cheap_repo, code_of, draft, execute, prompts
from tests.project import BUGGY, FIXED, TESTS, bash, change, events, make_repo, names, write


@pytest.fixture
def repo(tmp_path):
    return cheap_repo(tmp_path / "calc")


@pytest.fixture
def model(model):
    for command in ("analyze", "diagnose", "spike"):
        model.script[command] = [{"summary": "Looked", "findings": f"what {command} saw"}]
    return model


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_s_notebook_is_current(name):
    expected = notebook_of(Flow.model_validate(TEMPLATES[name]))
    assert (NOTEBOOKS / f"{name}.ipynb").read_text() == expected, "run python -m adwnb.flows.templates"


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*"\"'\\\n\r{}%!?é\0\u2028", '"""', "word " * 20, "x" * 95]), max_size=12))
def test_text_stays_text(pieces):
    text = "a" + "".join(pieces)
    (statement, _) = ast.parse(code_of(draft(("spike", {"instructions": text, "title": text[:80]})))[2]).body
    assert {word.arg: word.value.value for word in statement.value.keywords} == {"name": "s0", "instructions": text}


def valid_flow(seed):
    chance = random.Random(seed)
    ids = ["run", "finish", "class", "task", "start", "adw", "plan", "run-id", "a-", "check", "fix"]
    while True:
        kinds = chance.choices([*STEPS, "implement", "approve"], k=1 + seed % 7)
        flow = draft(*((kind, {"id": name}) for kind, name in zip(kinds, chance.sample(ids, len(kinds)), strict=True)))
        if not faults_of(flow, ["default", "lint"]):
            return flow


@pytest.mark.parametrize("seed", [*range(7), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(7, 28))])
def test_a_valid_flow_runs_to_an_end(seed, model, tmp_path):
    check = "grep -q 'a + b' calc.py && ! cmp -s calc.py tests/seen.txt"
    repo = cheap_repo(tmp_path / "calc", {"adwnb.toml": f'[checks]\ndefault = ["{check}"]\nlint = ["true"]\n'})
    model.script["implement"] = [[bash("sed -i 's/a - b/a + b/' calc.py; echo '#' >> calc.py")], change("calc.py")] * 7
    model.script["reproduce"] = [[bash("mkdir -p tests; cp calc.py tests/seen.txt")], {"summary": "It fails"}] * 7
    flow = valid_flow(seed)
    kinds = [step["type"] for step in flow["steps"]]
    if "ship" in kinds and "implement" not in kinds:
        with pytest.raises(adw.Rejected, match="nothing to ship"):
            execute(flow, repo)
        return
    model.script["fix"] = model.script["implement"]
    run = execute(flow, repo)
    assert run.state.status == "accepted"
    assert [step.key for step in run.session.record.top] == [*(step["id"] for step in flow["steps"]), "finish"]
    paid = len(model.requests)
    assert execute(flow, repo).state.status == "accepted"
    assert len(model.requests) == paid


@pytest.mark.slow
def test_the_bugfix_template_shows_the_bug_before_it_fixes_it(model, tmp_path):
    model.script["reproduce"] = [[write("tests/test_add.py", TESTS)], {"summary": "test_add fails"}]
    repo = make_repo(tmp_path / "real", {"calc.py": BUGGY, "tests/test_old.py": "def test_old():\n    import calc\n"})
    assert execute(TEMPLATES["bugfix"], repo).state.status == "accepted"
    commands = list(dict.fromkeys(request.command for request in model.requests))
    assert commands == ["reproduce", "diagnose", "bug", "implement", "review"]


def test_a_spike_needs_no_checks_and_is_accepted_with_its_note(model, tmp_path):
    run = execute(draft(("spike", {"instructions": "Time it."})), make_repo(tmp_path / "bare", {"a.txt": "a"}))
    assert (run.state.status, run.diff()) == ("accepted", "")
    assert run.session.record.latest(adw.Analysis).findings == "what spike saw"
    assert "Notes for this step\\n\\nTime it." in prompts(model, "spike")[0]


def test_all_findings_reach_plan_and_implement_and_both_check_sets_run(model, repo):
    run = execute(draft("generic", "diagnose", "plan", "implement", "check", "lint"), repo)
    for command in ("feature", "implement"):
        assert [prompts(model, command)[0].count(f"what {one} saw") for one in ("analyze", "diagnose")] == [1, 1]
    assert [event["check"] for event in events(run, "checks_ran")] == ["default", "lint"]


def test_fresh_agents_follow_the_builder_s_rounds(model, repo):
    model.script["implement"] = [[write("calc.py", "broken = 1\n")], change("calc.py")]
    with pytest.raises(adw.Rejected, match="after 3 fix rounds"):
        execute(draft("implement", "check", limits={"codeStrikes": 1}), repo)
    fixes = prompts(model, "fix")
    assert ["Diagnose first" in text for text in fixes] == [False, True, True]
    assert ["write_file" in text and "tool_calls" in text for text in fixes] == [True, False, False]


def test_limits_hold_in_rework(model, repo):
    finding = {"severity": "blocking", "summary": "No"}
    model.script["review"] = [{"summary": "No", "approved": False, "findings": [finding]}]
    flow = draft("implement", "check", "review", limits={"codeStrikes": 1, "fixerRounds": 1, "reviewRounds": 1})
    with pytest.raises(adw.Rejected, match="after 1 round of rework"):
        execute(flow, repo)
    model.script["fix"] = [[write("calc.py", "broken = 1\n")], change("calc.py"), change()]
    with pytest.raises(adw.Rejected, match="after 2 fix rounds"):
        execute(flow, repo, run_id="r2")


@pytest.mark.parametrize(
    ("steps", "gets_it"),
    [
        (["implement", "check", "generic", "approve"], "fix"),
        (["plan", "generic", "approve", "implement", "check"], "analyze"),
        (["plan", "approve", "implement", "check"], "feature"),
        (["approve", "implement", "check"], "implement"),
    ],
)
def test_where_requested_changes_go(steps, gets_it, model, repo):
    model.script["analyze"] = [{"summary": "first thought"}, {"summary": "second thought"}]
    model.script["fix"] = [[write("calc.py", FIXED + "# noted\n")], change("calc.py")]
    for choice in ("revise", "approve"):
        with pytest.raises(adw.Paused):
            execute(draft(*steps), repo, "ask")
        run = adw.open("r1", repo)
        Ballot.on(run.folder, run.request).cast(choice, "mind the sign", via="cli")
    assert names(execute(draft(*steps), repo, "ask"))[-1] == "finish"
    assert {r.command for r in model.requests if "mind the sign" in json.dumps(r.messages)} == {gets_it}
    assert "first thought" not in prompts(model, "implement")[0]


def test_warden_s_steps_file(model, tmp_path):
    commands = [{"name": "env", "run": 'test "$GREETING" = "l\'été \\$x"', "env": {"GREETING": "l'été $x"}}]
    steps = {
        "mainBranch": "main",
        "setup": {"commands": ["echo made > made.txt"]},
        "check": {
            "default": {"commands": [*commands, {"name": "made", "run": "test -f made.txt"}]},
            "lint": {"commands": [{"name": "slow", "run": "sleep 20", "timeoutSec": 0.2}]},
        },
        "agent": {"implement": {"instructions": "Écris en français."}},
    }
    text = "\ufeff" + json.dumps(steps, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    run = execute(draft("implement", "check"), make_repo(tmp_path / "w", {"calc.py": "", ".warden/steps.json": text}))
    assert run.state.status == "accepted"
    assert "Écris en français." in prompts(model, "implement")[0]
    assert "timed out" in adw.check(run, "lint").headline


def test_a_flow_draws_itself(tmp_path):
    (tmp_path / "f.json").write_text(json.dumps(draft(("implement", {"title": "<img src=x>"}), "check")))
    html = adw.flow(tmp_path / "f.json", tmp_path)._repr_html_()
    assert "&lt;img src=x&gt;" in html and "failures go back to <code>s0</code>" in html
