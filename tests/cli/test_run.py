"""The command line from outside: real processes, real kernels."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from adwnb.schema.bundled import NOTEBOOKS
from adwnb.testing import Fault
from tests.project import ADWNB, BUGGY, FIXED, TASK, bash, change, cli, git, make_repo, notebook, put, write

AUTO = ("--approvals", "auto", "--json")


def commands(model):
    return [request.command for request in model.requests]


def test_pause_approve_resume_and_run_again(repo, model):
    paused = cli(repo, "run", TASK, "--json")
    state = json.loads(paused.stdout)
    assert (paused.returncode, state["status"], state["phase"], state["issue_class"]) == (
        75,
        "waiting",
        "approve",
        "bug",
    )
    assert Path(state["plan_file"]).read_text() == "1. Use `+` in `add`.\n"
    run_id = state["run_id"]

    assert cli(repo, "approve", run_id).returncode == 0
    assert "decided already" in cli(repo, "reject", run_id, "no").stderr
    assert commands(model) == ["classify_issue", "bug"]
    assert cli(repo, "resume", run_id).returncode == 0
    assert commands(model)[2:] == ["implement", "implement", "review", "document"]
    assert git(repo, "show", f"{state['branch_name']}:calc.py") == FIXED.strip()
    assert git(repo, "log", "--format=%s", f"trunk..{state['branch_name']}") == "Make add add"

    again = cli(repo, "run", TASK, "--json")
    assert (again.returncode, json.loads(again.stdout)["run_id"], len(model.requests)) == (0, run_id, 6)
    assert (git(repo, "status", "--porcelain"), (repo / "calc.py").read_text()) == ("", BUGGY)
    assert "+    return a + b" in cli(repo, "diff", run_id).stdout
    assert run_id in cli(repo, "status").stdout
    assert "adw.build" in (repo / "runs" / run_id / "sdlc.ipynb").read_text()


def test_revise_then_edit_the_plan_file(repo, model):
    model.script["bug"] = [{"summary": "s", "plan": "first"}, {"summary": "s", "plan": "second"}]
    cli(repo, "run", TASK, "--run-id", "007")
    cli(repo, "revise", "007", "be more careful")
    assert cli(repo, "resume", "007").returncode == 75
    revision = json.dumps(model.requests[-1].messages)
    assert "be more careful" in revision and "first" in revision

    put(repo, {"runs/007/plan.md": "\ufeffsecond, my way\r\n"})
    cli(repo, "approve", "007")
    assert cli(repo, "resume", "007").returncode == 0
    assert "second, my way" in json.dumps(next(r for r in model.requests if r.command == "implement").messages)


def test_a_persons_rejection_stands(repo, model):
    cli(repo, "run", TASK, "--run-id", "a")
    cli(repo, "reject", "a", "not now")
    again = cli(repo, "run", TASK, *AUTO)
    assert again.returncode == 1
    assert "not now" in json.loads(again.stdout)["reason"]
    assert commands(model) == ["classify_issue", "bug"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([change(summary="Done, all tests pass")], "no file has changed"),
        ([[write("calc.py", BUGGY + "# tried\n")], change("calc.py")], "test_add"),
    ],
)
def test_no_change_or_red_tests_exit_1(repo, model, script, reason):
    model.script["implement"] = script
    done = cli(repo, "run", TASK, *AUTO)
    assert done.returncode == 1
    assert reason in json.loads(done.stdout)["reason"]
    assert "review" not in commands(model)


@pytest.mark.parametrize(
    ("files", "args", "message"),
    [
        ({"adwnb.toml": "[limits]\nfix_round = 1\n"}, [TASK], "Did you mean fix_rounds"),
        ({"adwnb.toml": "backend = openai\n"}, [TASK], "line 1"),
        ({"adwnb.toml": 'backend = "opnai"\n'}, [TASK], "Did you mean openai"),
        ({}, ["  "], "task is empty"),
        ({}, [TASK, "--repo", ".."], "not a git repository"),
        ({}, [TASK, "--workflow", "sdcl"], "Did you mean sdlc"),
        ({}, [TASK, "--run-id", "../x"], "cannot be a run id"),
    ],
)
def test_bad_input_exits_2_with_one_line(repo, model, files, args, message):
    put(repo, files)
    done = cli(repo, "run", *args)
    assert (done.returncode, done.stdout, model.requests) == (2, "", [])
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert not (repo / "runs").exists()


def test_a_project_without_checks_is_refused(tmp_path, model):
    done = cli(make_repo(tmp_path / "bare", {"a.txt": "a"}), "run", TASK)
    assert (done.returncode, model.requests) == (2, [])
    assert "No checks were found" in done.stderr


def test_a_provider_fault_exits_3_and_resumes(repo, model):
    model.script["review"] = [Fault(401, "bad key"), {"summary": "fine", "approved": True}]
    failed = cli(repo, "run", TASK, "--run-id", "a", *AUTO)
    assert (failed.returncode, json.loads(failed.stdout)["status"]) == (3, "failed")
    assert cli(repo, "resume", "a").returncode == 0
    assert commands(model).count("implement") == 2


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_in_mid_build_loses_only_the_reply_in_flight(repo, model, stop):
    in_flight, killed = threading.Event(), threading.Event()

    def slow_reply(request):
        in_flight.set()
        killed.wait(60)
        return [write("calc.py", FIXED)]

    model.script["implement"] = [[bash("echo once >> log.txt")], slow_reply, change("calc.py", "log.txt")]
    process = psutil.Popen([ADWNB, "run", TASK, "--run-id", "a", *AUTO], cwd=repo, stderr=subprocess.PIPE)
    assert in_flight.wait(60)
    family = process.children(recursive=True)
    for member in [process, *family] if stop == signal.SIGKILL else [process]:
        member.send_signal(stop)
    printed = process.communicate()[1].decode()
    assert "Traceback" not in printed, printed
    killed.set()
    assert all(member.status() == "zombie" for member in psutil.wait_procs(family, 0.5)[1])

    resumed = cli(repo, "resume", "a", "--json")
    assert resumed.returncode == 0
    assert commands(model) == ["classify_issue", "bug", *["implement"] * 4, "review", "document"]
    assert Path(json.loads(resumed.stdout)["worktree"], "log.txt").read_text() == "once\n"


@pytest.mark.parametrize(
    ("last_cell", "exit_code", "reason"),
    [
        ("pass", 1, "without run.finish()"),
        ("import sys; sys.exit(0)", 1, "without run.finish()"),
        ("1 / 0", 3, "ZeroDivisionError"),
        ("import os; os._exit(1)", 3, "kernel died"),
    ],
)
def test_a_notebook_that_does_not_finish_is_not_accepted(repo, model, tmp_path, last_cell, exit_code, reason):
    path = notebook(tmp_path / "mine {x}.ipynb", "adw.build(run)", last_cell)
    done = cli(repo, "run", TASK, "--workflow", path, "--json")
    assert done.returncode == exit_code
    assert reason in json.loads(done.stdout)["reason"]


def test_resume_ignores_redo_and_keeps_its_own_notebook(repo, model, tmp_path):
    path = notebook(tmp_path / "mine.ipynb", "adw.build(run, redo=True)", "adw.approve(run)", "run.finish()")
    task = "fix \"add\" {a} '''\n$1 é"
    assert cli(repo, "run", task, "--workflow", path, "--run-id", "a").returncode == 75
    path.unlink()
    cli(repo, "approve", "a")
    done = cli(repo, "resume", "a", "--json")
    assert (done.returncode, json.loads(done.stdout)["task"], commands(model)) == (0, task, ["implement"] * 2)


def test_plain_papermill_exits_0_only_when_accepted(repo, model, tmp_path):
    def papermill(*parameters):
        command = [sys.executable, "-m", "papermill", NOTEBOOKS / "sdlc.ipynb", tmp_path / "out.ipynb"]
        command += ["-p", "task", TASK, "-p", "repo", repo, *parameters]
        return subprocess.run(command, capture_output=True, cwd=tmp_path, env=os.environ).returncode

    assert papermill() != 0
    assert papermill("-p", "approvals", "auto") == 0
    assert commands(model).count("bug") == 1
