"""`adwnb flow`, and flows under `adwnb run`."""

import json

import pytest
from typer.testing import CliRunner

import adwnb as adw
from adwnb.cli.lab import notebook_to_open
from adwnb.cli.main import app
from adwnb.headless.selection import select
from tests.flows.drafts import cheap_repo, draft, prompts
from tests.project import TASK, cli, put


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(cheap_repo(tmp_path / "calc"))
    return tmp_path / "calc"


def flow(*args):
    done = CliRunner().invoke(app, ["flow", *args], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout)


def test_check_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved = "\ufeff" + json.dumps(draft("spike", description="Été"), indent=1, ensure_ascii=False).replace("\n", "\r\n")
    put(tmp_path, {".warden/flows/mine.json": saved, "bad.json": '{\n"a" 1}', "f.json": json.dumps(draft("review"))})
    assert flow("check", "mine") == (0, {"ok": True, "results": [{"flow": "mine", "errors": []}]})
    assert adw.flow("mine").description == "Été"
    code, report = flow("check", "do", "bad.json", "f.json", "nowhere")
    fine, (broken,), (early,), (missing,) = (result["errors"] for result in report["results"])
    assert (code, report["ok"], fine, missing["code"]) == (1, False, [], "F001")
    assert "bad.json, line 2, column 5" in broken["message"] and "step" not in broken
    assert (early["code"], early["step"]) == ("F005", "s0")


def test_a_broken_steps_file_is_named_with_its_position(repo):
    put(repo, {".warden/steps.json": '{"check":\n}'})
    with pytest.raises(adw.UsageError, match=r"steps\.json, line 2, column 1"):
        flow("check", "do")


def test_save_list_and_notebook(repo):
    put(repo, {"a.json": json.dumps(draft("spike")), "b.json": json.dumps(draft("plan", description="New\nwords"))})
    assert flow("save", "a.json", "--name", "look") == (0, {"saved": "flows/look.json"})
    with pytest.raises(adw.UsageError, match="--force"):
        flow("save", "b.json", "--name", "look")
    assert flow("save", "b.json", "--name", "../look")[0] == 1
    assert flow("save", "b.json", "--name", "look", "--force")[0] == 0
    assert (repo / "flows/INDEX.md").read_text() == "# Flows\n\n- [look](look.json): New words\n"
    assert [row["name"] for row in flow("list", "--json")[1]] == ["do", "chore", "feature", "bugfix", "look"]
    assert flow("notebook", "look") == (0, {"notebook": "look.ipynb"})
    for path in (repo / "look.ipynb", notebook_to_open("look", repo, None)):
        assert "s0 = adw.plan(run" in path.read_text()


def test_an_invalid_flow_starts_no_run(repo, model):
    put(repo, {"flows/mine.json": json.dumps(draft("implement", limits=1))})
    done = cli(repo, "run", TASK, "--workflow", "mine")
    assert (done.returncode, model.requests, (repo / "runs").exists()) == (2, [], False)
    assert "F005" in done.stderr and "F009" in done.stderr


def test_a_flow_with_no_check_step_runs_where_the_checks_cannot(repo, model):
    model.script["spike"] = [{"summary": "It can be done"}]
    put(repo, {"adwnb.toml": '[checks]\ndefault = ["no-such-runner"]', "f.json": json.dumps(draft("spike"))})
    assert cli(repo, "run", TASK, "--workflow", "f.json").returncode == 0
    assert "no-such-runner" in cli(repo, "run", TASK, "--workflow", "do").stderr


def test_a_paused_run_keeps_its_flow(repo, model):
    put(repo, {"draft.json": json.dumps(draft("plan", "approve", "implement", "check", "ship"))})
    assert cli(repo, "run", TASK, "--workflow", "draft.json", "--run-id", "r1").returncode == 75

    def selected():
        chosen = select(TASK, "draft.json", repo, run_id=None, new=False, dry_run=False)
        return chosen.run_id, chosen.new, len(chosen.workflow.flow["steps"])

    (repo / "draft.json").unlink()
    assert selected() == ("r1", False, 5)
    put(repo, {"draft.json": json.dumps(draft("spike"))})
    again = cli(repo, "run", TASK, "--workflow", "draft.json")
    assert again.returncode == 75 and "keeps its own copy" in again.stderr
    assert cli(repo, "approve", "r1").returncode == 0
    state = json.loads(cli(repo, "resume", "r1", "--json").stdout)
    assert (state["status"], state["workflow"], len(prompts(model, "feature"))) == ("accepted", "mine", 1)
    assert selected() == (None, True, 1)


def test_a_new_flow_is_corrected_by_its_codes_and_paid_for_once(repo, model):
    answer = {"type": "chore", "why": "It needs both sets."}
    model.script["compose"] = [
        answer | {"flow": "../secret"},
        answer | {"flow": draft("implement")},
        answer | {"flow": draft("implement", "check", "lint")},
    ]
    chosen = adw.compose(TASK)
    assert "F001" in model.requests[1].messages[-1]["content"] and "F005" in model.requests[2].messages[-1]["content"]
    assert "It needs both sets." in chosen._repr_html_()
    done = cli(repo, "flow", "compose", TASK, "--run")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"Type: chore\nFlow: {chosen.flow}\nWhy: It needs both sets.\n")
    assert (len(prompts(model, "compose")), len(prompts(model, "implement"))) == (3, 2)


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ({"summary": "Small", "template": "do"}, "do"),
        ({"Type": "spike", "Flow": "saved", "Why": "Small"}, "mine"),
        ({"reason": "Small", **draft("spike")}, "mine"),
        ({"why": "Small", "flow": json.dumps(draft("spike"))}, "mine"),
    ],
)
def test_answers_are_taken_as_meant(answer, name, repo, model):
    put(repo, {"flows/saved.json": json.dumps(draft("spike"))})
    model.script["compose"] = [answer]
    chosen = adw.compose(TASK)
    assert (adw.flow(chosen.flow).name, chosen.why, len(model.requests)) == (name, "Small", 1)
    assert "saved: A flow of my own." in prompts(model, "compose")[0]
