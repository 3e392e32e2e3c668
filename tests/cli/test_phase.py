import json
import os
import pty
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.project import ADWNB, FIXED, TASK, change, cli, commit, git, write

PLAN = f"plan {shlex.quote(TASK)}"


def pipe(cwd, *stages):
    """The last command's JSON, every command's exit code, and standard error."""
    line = " | ".join(f"{ADWNB} phase {stage}" for stage in stages) + '; echo "${PIPESTATUS[@]}"'
    done = subprocess.run(["bash", "-c", line], cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert "Traceback" not in done.stderr, done.stderr
    state, codes = done.stdout.splitlines()
    return json.loads(state), list(map(int, codes.split())), done.stderr


def commands(model):
    return [request.command for request in model.requests]


def test_a_pipeline_needs_the_repository_once_and_pays_once(repo, model, tmp_path):
    stages = f"{PLAN} --repo {repo}", "build", "verify"
    state, codes, _ = pipe(tmp_path, *stages)
    assert (codes, state["phase"], state["changed_files"]) == ([0, 0, 0], "verify", ["calc.py"])
    assert git(repo, "show", f"{state['branch_name']}:calc.py") == FIXED.strip()
    assert "Use `+` in `add`" in str(model.requests[1].messages)
    paid = commands(model)
    assert pipe(tmp_path, *stages)[0] == state
    assert pipe(repo, f"build --run-id {state['run_id']}")[1] == [0]
    assert commands(model) == paid == ["feature", "implement", "implement"]


@pytest.mark.slow
def test_all_phases_reach_acceptance_and_replay(repo, model):
    model.script["analyze"] = [{"summary": "The operator is wrong"}]
    model.script["document"] = [[write("README.md", "# calc adds\n")], change("README.md")]
    first = f"classify {shlex.quote(TASK)} --approvals auto"
    stages = first, "analyze", "plan", "approve", "build", "verify", "check", "review", "document", "approve"
    stages += "ship", "finish"
    state, codes, _ = pipe(repo, *stages)
    assert (state["status"], state["issue_class"], set(codes)) == ("accepted", "bug", {0})
    paid, journal = commands(model), (repo / "runs" / state["run_id"] / "journal.jsonl").read_text()
    assert pipe(repo, *stages)[0] == state
    assert commands(model) == paid
    assert (repo / "runs" / state["run_id"] / "journal.jsonl").read_text() == journal


def test_a_pause_stops_what_follows_and_the_edited_plan_is_built(repo, model):
    stages = PLAN, "approve", "build"
    state, codes, said = pipe(repo, *stages)
    assert (codes, state["status"], commands(model)) == ([0, 75, 75], "waiting", ["feature"])
    assert "Use `+` in `add`" in said and "adwnb resume" not in said + state["reason"]
    assert pipe(repo, f"build --run-id {state['run_id']}")[1] == [75]
    Path(state["plan_file"]).write_text("Swap the sign.")
    assert "same commands again" in cli(repo, "approve", state["run_id"]).stdout
    assert pipe(repo, *stages)[1] == [0, 0, 0]
    assert "Swap the sign." in str(model.requests[1].messages)


@pytest.mark.slow
def test_a_later_approval_survives_the_rebuild_that_it_causes(repo, model):
    pipe(repo, PLAN, "build")
    model.script["feature"] = [{"summary": "Again", "plan": "Mind the sign."}]
    stages = PLAN, "approve", "build"
    run_id = pipe(repo, *stages)[0]["run_id"]
    cli(repo, "revise", run_id, "Say more")
    assert pipe(repo, *stages)[1] == [0, 75, 75]
    cli(repo, "approve", run_id)
    model.script["implement"] = list(model.script["implement"])
    _, codes, said = pipe(repo, *stages)
    assert codes == [0, 0, 0] and "Superseded: build." in said
    assert "Mind the sign." in str(model.requests[-1].messages)
    paid = commands(model)
    assert pipe(repo, *stages)[1] == [0, 0, 0] and commands(model) == paid
    assert pipe(repo, PLAN, "build --redo")[1] == [0, 0]
    assert commands(model) == [*paid, "implement", "implement"]


@pytest.mark.slow
def test_a_pipeline_that_begins_with_a_run_id_replays_too(repo, model):
    model.script["document"] = [[write("README.md", "# calc adds\n")], change("README.md")]
    pipe(repo, f"{PLAN} --run-id a --approvals auto")
    lines = ("approve plan --run-id a", "build"), ("review --run-id a", "document", "finish")
    assert [set(pipe(repo, *line)[1]) for line in lines] == [{0}, {0}]
    paid = commands(model)
    assert [set(pipe(repo, *line)[1]) for line in (*lines, ("approve --run-id a", "build"))] == [{0}] * 3
    assert commands(model) == paid


def test_a_failure_upstream_is_the_exit_code_of_all(repo, model):
    assert pipe(repo, f"{PLAN} --repo nowhere", "build")[1] == [2, 2]
    assert pipe(repo, PLAN, "check", "build")[1] == [0, 1, 1]
    model.script["feature"] = []
    state, codes, _ = pipe(repo, f"{PLAN} --new --run-id two", "build --run-id two")
    assert (codes, state["status"]) == ([3, 3], "failed")
    assert "implement" not in commands(model)


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("", 2, "is empty"),
        ('{"run_id": "r', 2, "not a run's state"),
        ('\ufeff{"status": "rejected"}\r\n', 1, "not run"),
    ],
)
def test_input_that_names_no_usable_run_stops_the_phase(repo, model, text, code, said):
    done = subprocess.run([ADWNB, "phase", "build"], cwd=repo, input=text, capture_output=True, text=True)
    assert (done.returncode, model.requests) == (code, [])
    assert said in done.stderr and len(done.stderr.splitlines()) == 1


def test_a_terminal_is_never_read_and_gets_no_json(repo):
    ours, theirs = pty.openpty()
    done = subprocess.run([ADWNB, "phase", "build"], cwd=repo, stdin=theirs, stdout=theirs, stderr=theirs, timeout=30)
    said = os.read(ours, 4096).decode()
    os.close(ours), os.close(theirs)
    assert done.returncode == 2 and "No run is named" in said and "{" not in said


def test_a_command_gives_its_envelope_and_its_change(repo, model):
    model.script["patch"] = [[write("calc.py", FIXED)], change("calc.py") | {"risk": "low"}]
    line = "command", "/patch", "Fix é", "--model", "tiny"
    state = json.loads(cli(repo, *line).stdout)
    assert (state["envelope"]["risk"], state["changed_files"]) == ("low", ["calc.py"])
    assert git(repo, "show", f"{state['branch_name']}:calc.py") == FIXED.strip()
    assert model.requests[0].body["model"] == "tiny"
    assert json.loads(cli(repo, *line).stdout) == state and len(model.requests) == 2
    commit(repo, {"NEWS.md": "News\n"})
    assert json.loads(cli(repo, *line).stdout)["run_id"] != state["run_id"]
    unknown = cli(repo, "command", "/pach")
    assert unknown.returncode == 2 and "patch" in unknown.stderr
