"""Agent graphs, as a phase."""

import json

import pytest

import adwnb as adw
from adwnb.testing import Fault
from tests.project import FIXED, TASK, bash, change, commit, put, write


@pytest.fixture(autouse=True)
def quick_checks(repo):
    commit(repo, {"adwnb.toml": "checks.default = [\"grep -q 'a + b' calc.py\"]", "ROADMAP.md": "Add subtraction"})


def workflow(*types, edges=None, **extras):
    """A chain of nodes named n0, n1, ..., unless `edges` gives (source, target, kind)."""
    nodes = [{"id": f"n{i}", "name": f"n{i}", "type": kind, **extras.get(f"n{i}", {})} for i, kind in enumerate(types)]
    connections = {}
    for source, target, kind in edges or [(i, i + 1, "main") for i in range(len(types) - 1)]:
        outputs = connections.setdefault(f"n{source}", {}).setdefault(kind, {"0": []})
        outputs["0"].append({"node": f"n{target}", "type": "main", "index": 0})
    return json.dumps({"name": "mine", "nodes": nodes, "connections": connections}, indent=1)


@pytest.mark.parametrize("package", ["default_app_workflow", "iterative_loop", "single_pass"])
def test_a_graph_makes_the_same_edit_as_the_built_in_agent(repo, model, package):
    plain, run = adw.start(TASK, repo=repo), adw.start(TASK, repo=repo, new=True)
    adw.build(plain)
    assert adw.graph(run, package).changed_files == ["calc.py"]
    assert run.diff() == plain.diff() != ""
    assert model.requests[-1].body["tools"] == model.requests[0].body["tools"]
    run.finish()


def test_plan_execute_summarize_asks_in_three_stages(repo, model):
    model.script["implement"] = ["1. Fix add", [write("calc.py", FIXED)], "Done.", change("calc.py")]
    assert adw.graph(adw.start(TASK, repo=repo), "plan_execute_summarize").summary == "Fix add"
    assert len(model.requests) == 4


def test_bootstrap_asks_no_model(repo, model):
    assert (adw.graph(adw.start(TASK, repo=repo), "backend_bootstrap").changed_files, model.requests) == ([], [])


def test_a_graph_is_corrected_and_resumed_without_paying_twice(repo, model):
    steps = [[bash("echo 1 >> log"), write("calc.py", FIXED)], Fault(401, "no"), change("calc.py")]
    model.script["implement"] = [*steps, change("calc.py", "log")]
    with pytest.raises(adw.Failed):
        adw.graph(adw.start(TASK, repo=repo))
    run = adw.start(TASK, repo=repo)
    assert adw.graph(run).changed_files == ["calc.py", "log"]
    assert ((run.worktree / "log").read_text(), len(model.requests)) == ("1\n", 4)
    assert json.dumps(model.requests[-1].messages).count("Add subtraction") == 1


def test_own_nodes_retries_and_error_edges(repo, model):
    tries = []

    @adw.node("test.broken")
    def broken(runtime, inputs):
        tries.append(inputs["value"])
        raise ValueError("no good")

    @adw.node("test.note")
    def note(runtime, inputs):
        runtime.shell("touch noted")
        tries.append(inputs["why"])

    retried = {"retryOnFail": True, "maxTries": 2, "waitBetweenTries": 0, "parameters": {"value": 1}}
    text = workflow(
        "test.broken", "test.note", edges=[(0, 1, "error")], n0=retried, n1={"parameters": {"why": "$error"}}
    )
    put(repo, {"graphs/mine/workflow.json": "\ufeff" + text.replace("\n", "\r\n")})
    assert adw.graph(adw.start(TASK, repo=repo), "mine").changed_files == ["noted"]
    assert tries == [1, 1, "ValueError: no good"]


def test_a_packages_prompt_model_and_language(repo, model, monkeypatch):
    types = "core.seed_messages", "core.append_user_instruction", "core.ai_request", "core.run_tool_calls"
    files = {
        "workflow.json": workflow(*types),
        "prompt.yml": "model: gpt-5.5\nmessages:\n- {role: system, content: Sois bref}\n",
        "messages/fr.json": '{"user_next_step": "À toi"}',
    }
    put(repo / "graphs/mine", files)
    monkeypatch.setenv("APP_LANG", "fr")
    adw.graph(adw.start(TASK, repo=repo), "mine")
    (request,) = model.requests
    assert request.body["model"] == "gpt-5.5"
    assert request.messages[0]["content"].endswith("Sois bref") and request.messages[-1]["content"] == "À toi"

    adw.graph(adw.start(TASK, repo=repo), "mine")
    assert len(model.requests) == 1
    put(repo / "graphs/mine", {"prompt.yml": "model: gpt-5.4\n"})
    model.script["implement"] = [[write("calc.py", FIXED)]]
    adw.graph(adw.start(TASK, repo=repo), "mine")
    assert model.requests[-1].body["model"] == "gpt-5.4"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (workflow("core.ai_requst"), "Did you mean core.ai_request"),
        (workflow("core.ai_request", edges=[(0, 7, "main")]), "'n7', which is no node"),
        (workflow("core.ai_request", "core.run_tool_calls", edges=[(0, 1, "main"), (1, 0, "main")]), "is a cycle"),
        ('{\n"name": }', r"workflow.json:2:9"),
    ],
)
def test_a_graph_is_validated_before_it_runs(repo, model, text, message):
    put(repo, {"graphs/mine/workflow.json": text})
    with pytest.raises(adw.UsageError, match=message):
        adw.graph(adw.start(TASK, repo=repo), "mine")
    assert model.requests == []


def test_the_default_graph_draws_its_17_nodes():
    graph = adw.load_graph("default_app_workflow")
    assert len({node.type for node in graph.workflow.nodes}) == 17
    assert all(node.name in graph._repr_html_() for node in graph.workflow.nodes)


def test_a_trigger_a_disabled_node_and_a_loops_limit(repo, model):
    seen = []
    adw.node("test.mark")(lambda runtime, inputs: seen.append(inputs["as"]))
    marks = {f"n{i}": {"parameters": {"as": i}} for i in (0, 1, 3, 4)}
    marks["n4"]["disabled"] = True
    types = "test.mark", "test.mark", "control.loop", "test.mark", "test.mark"
    edges = [(source, target, "main") for source, target in [(0, 1), (1, 2), (2, 3), (3, 4), (4, 2)]]
    graph = json.loads(workflow(*types, edges=edges, n2={"parameters": {"max_iterations": 3}}, **marks))
    put(repo, {"graphs/mine/workflow.json": json.dumps(graph | {"triggers": [{"nodeId": "n1"}]})})
    adw.graph(adw.start(TASK, repo=repo), "mine")
    assert seen == [1, 3, 3, 3]


def test_a_modifying_tool_waits_for_a_person(repo, model):
    put(repo, {"tool_policies.json": '{"modifying_tools": ["write_file"]}'})
    run = adw.start(TASK, repo=repo)
    with pytest.raises(adw.Paused):
        adw.graph(run)
    assert (run.diff(), "write_file" in run.request.prompt + run.request.text) == ("", True)


def test_a_packages_files_are_protected(repo, model):
    commit(repo, {"graphs/mine/workflow.json": workflow("core.ai_request")})
    model.script["implement"] = [
        [write("calc.py", FIXED), write("graphs/mine/prompt.yml", "model: x")],
        change("calc.py"),
    ]
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert "prompt.yml" not in run.diff()
