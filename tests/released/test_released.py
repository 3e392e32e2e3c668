"""What a released adwnb stored must open, whole, and resume. Never write these fixtures again: add a folder.

Each has a project, and an `sdlc` run on it whose plan was revised and approved, and which failed in mid-review.
"""

import json
import shutil
from pathlib import Path

import pytest

import adwnb as adw
from tests.project import FIXED, cli, git

RELEASES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_run_opens_and_resumes(release, tmp_path, model):
    repo = tmp_path / "calc"
    git(tmp_path, "clone", "-q", "--branch", "trunk", release / "project.bundle", repo)
    shutil.unpack_archive(release / "run.tar.gz", repo / "runs")

    run = adw.open("old", repo=repo)
    assert (run.state.status, run.state.phase, run.state.issue_class) == ("failed", "review", "bug")
    assert "+    return a + b" in run.diff()
    history = adw.history(repo / "runs")
    assert history.calls.command.tolist() == ["classify_issue", "bug", "bug", "implement", "implement", "review"]
    assert history.calls.cost_usd.sum() == pytest.approx(run.state.cost_usd)

    assert cli(repo, "resume", "old").returncode == 0
    assert [request.command for request in model.requests] == ["review", "document"]
    assert "return a * 2" in json.dumps(model.requests[0].messages[-1])
    assert git(repo, "show", f"{run.state.branch_name}:calc.py") == FIXED.strip()
