import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from adwnb.cli import actions
from tests.project import cli, put


def steps_of(repo):
    return yaml.safe_load((repo / actions.WORKFLOW_FILE).read_text())["jobs"]["watch"]["steps"]


@pytest.mark.skipif(not (shutil.which("actionlint") or os.environ.get("CI")), reason="needs actionlint")
def test_the_workflow_passes_actionlint(repo):
    assert cli(repo, "init", "--github").returncode == 0
    linted = subprocess.run(["actionlint", actions.WORKFLOW_FILE], cwd=repo, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_no_expression_stands_in_a_shell_line_and_no_credential_is_left(repo):
    put(repo, {"adwnb.toml": 'runs_dir = "my: runs"'})
    actions.write_workflow(repo)
    steps = steps_of(repo)
    assert not [step for step in steps if "${{" in step.get("run", "")]
    assert steps[0]["with"]["persist-credentials"] is False
    assert [step["env"]["RUNS"] for step in steps if "RUNS" in step.get("env", {})] == ["my: runs"] * 2


def test_a_workflow_is_never_overwritten(repo):
    put(repo, {actions.WORKFLOW_FILE: "mine"})
    assert "left as it is" in cli(repo, "init", "--github").stdout
    assert (repo / actions.WORKFLOW_FILE).read_text() == "mine"


@pytest.mark.parametrize("source", ["", "adwnb"])
def test_the_job_never_installs_by_bare_name(repo, source):
    actions.write_workflow(repo)
    script = next(step["run"] for step in steps_of(repo) if step.get("name") == "Install adwnb")
    done = subprocess.run(["/bin/bash", "-ec", script], env={"ADWNB_SOURCE": source, "PATH": ""}, capture_output=True)
    assert done.returncode == 2
    assert b"Set the repository variable ADWNB_SOURCE" in done.stdout


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://git.example/a/adwnb.git", "git+https://git.example/a/adwnb.git@abc"),
        ("https://me:password@git.example/a/adwnb.git", ""),
        ("file:///home/me/adwnb", ""),
    ],
)
def test_the_source_is_where_this_copy_came_from(monkeypatch, url, source):
    origin = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr(actions, "distribution", lambda name: SimpleNamespace(read_text=lambda file: origin))
    assert actions.installed_from() == source
