import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from adwnb.headless.batch.summary import Row, write_job_summary
from tests.batch.project import (
    alive,
    arguments,
    batch,
    descendants,
    is_sleeping,
    numbered,
    project,
    running,
    times_shipped,
    until,
)
from tests.project import bash, cli, git


def test_runs_keep_their_parameters_share_no_state_and_outlast_a_dead_kernel(tmp_path, model):
    mended = tmp_path / "mended"
    cell = f"""
import os
assert not hasattr(adw, "seen") and "SEEN" not in os.environ
adw.seen = os.environ["SEEN"] = code
if code == "die" and not os.path.exists({str(mended)!r}):
    os.kill(os.getpid(), 9)
print("got", repr(code), rounds + 1)"""
    repo, tasks = project(tmp_path, cell), "task,code,rounds\nfix add,die,4\nfix add,007,\n"
    code, (dead, good) = batch(repo, tasks, "--jobs", 1)
    assert (code, dead["status"], good["status"]) == (3, "failed", "accepted"), (dead, good)
    assert "kernel died" in dead["reason"]
    assert "got '007' 2" in Path(good["notebook"]).read_text()
    assert "a + b" in git(repo, "show", f"{good['branch_name']}:calc.py")

    mended.touch()
    assert cli(repo, "resume", dead["run_id"]).returncode == 0
    assert "got 'die' 5" in (repo / "runs" / dead["run_id"] / "short.ipynb").read_text()
    asked = len(model.requests)
    assert (batch(repo, tasks)[0], len(model.requests)) == (0, asked)


def test_one_budget_stops_all_runs_and_a_higher_one_pays_nothing_twice(tmp_path, model):
    repo = project(tmp_path)
    code, rows = batch(repo, numbered(2), "--jobs", 1, "--budget", "0.0000001")
    assert (code, [row["status"] for row in rows], len(model.requests)) == (3, ["failed", "pending"], 1)
    assert all("batch's budget" in row["reason"] for row in rows)
    assert (batch(repo, numbered(2))[0], len(model.requests)) == (0, 4)


@pytest.mark.slow
def test_a_run_is_stopped_by_what_another_process_has_spent(tmp_path, model):
    spent = tmp_path / "spent"
    cell = f"""
import os, time
if code == "first":
    try:
        adw.build(run, task)
    finally:
        open({str(spent)!r}, "w").close()
while not os.path.exists({str(spent)!r}):
    time.sleep(0.05)"""
    _, rows = batch(project(tmp_path, cell), "task,code\na,first\nb,second\n", "--budget", "0.0000001")
    assert [request.run_id for request in model.requests] == [rows[0]["run_id"]]
    assert rows[1]["status"] == "failed" and "batch's budget" in rows[1]["reason"]


@pytest.mark.parametrize(
    "number", [signal.SIGINT, *(pytest.param(n, marks=pytest.mark.slow) for n in (signal.SIGTERM, signal.SIGKILL))]
)
def test_a_signal_leaves_no_process_and_the_batch_can_go_on(tmp_path, model, number):
    repo, honest = project(tmp_path), model.script["implement"]
    model.script["implement"] = [[bash("setsid sleep 300 & sleep 300")]]
    with running(repo, *arguments(repo, numbered(2), "--jobs", 1), start_new_session=True) as process:
        until(lambda: is_sleeping(process))
        family = descendants(process)
        os.killpg(process.pid, number)
        output = process.communicate(timeout=30)[0]
    if number == signal.SIGKILL:
        until(lambda: not alive(family), 15)
    else:
        assert (process.returncode, alive(family)) == (130, [])
        first, second = json.loads(output)
        assert first["status"] in ("failed", "interrupted") and second["status"] == "pending"
    model.script["implement"] = honest
    assert batch(repo, numbered(2))[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("in_kernel", [False, True])
def test_it_is_called_from_a_kernel_or_a_script_without_a_main_guard(tmp_path, model, in_kernel):
    repo = project(tmp_path)
    code = """
import adwnb as adw, pandas
frame = adw.batch(pandas.DataFrame({"task": ["a", "b"], "rounds": [2, None]}), workflow="short")
print(list(frame.status), list(frame.parameters))"""
    if in_kernel:
        from jupyter_client.manager import run_kernel

        messages = []
        with run_kernel(cwd=str(repo)) as kernel:
            kernel.execute_interactive(code, allow_stdin=True, output_hook=messages.append, timeout=120)
        output = str([message["content"] for message in messages])
        assert "░ 0/2" in output or "█ 2/2" in output
    else:
        (tmp_path / "script.py").write_text(code)
        output = subprocess.check_output([sys.executable, tmp_path / "script.py"], cwd=repo, text=True)
    assert "['accepted', 'accepted'] [{'rounds': 2}, {}]" in output


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_fifty_tasks_eight_at_a_time(tmp_path, model):
    repo = project(tmp_path)
    code, rows = batch(repo, numbered(50), "--jobs", 8)
    assert [row for row in rows if row["status"] != "accepted"] == []
    assert (code, len({row["branch_name"] for row in rows}), len(model.requests)) == (0, 50, 100)
    assert [times_shipped(repo, row["run_id"]) for row in rows] == [1] * 50
    git(repo, "fsck", "--strict")


def test_the_job_summary_keeps_text_as_text(tmp_path, monkeypatch):
    page = tmp_path / "summary.md"
    page.write_text("Earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(page))
    write_job_summary([Row(run_id="b1", task="a|b <img> [x](y)\n**z** `c`", parameters={}, status="failed")])
    html = MarkdownIt().enable("table").render(page.read_text())
    assert "<p>Earlier</p>" in html and "<td>a|b &lt;img&gt; [x](y) **z** `c`</td>" in html
