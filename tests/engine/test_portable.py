"""A run's folder moves to another clone."""

import shutil

import pytest

import adwnb as adw
from adwnb.testing import Fault
from tests.project import FIXED, TASK, bash, change, cli, commit, git, notebook, put, write


def moved(repo, tmp_path, monkeypatch, *clone_options):
    """A fresh clone at another path, on a machine with another home, with nothing but the runs folder."""
    clone = tmp_path / "else where"
    git(tmp_path, "clone", "-q", "--no-local", "--single-branch", *clone_options, repo.as_uri(), clone)
    shutil.copytree(repo / "runs", clone / "runs")
    monkeypatch.setenv("HOME", str(tmp_path / "other home"))
    return clone


def test_a_run_that_paused_resumes_in_a_shallow_clone_of_a_later_commit(repo, model, tmp_path, monkeypatch):
    path = notebook(tmp_path / "mine.ipynb", "adw.build(run)", "adw.approve(run)", "run.finish()")
    put(repo, {"notes.txt": "not committed"})
    assert cli(repo, "run", TASK, "--workflow", path, "--run-id", "a", "--with-changes").returncode == 75
    (repo / "notes.txt").unlink()
    commit(repo, {"later.txt": "later"})
    clone = moved(repo, tmp_path, monkeypatch, "--depth=1")

    assert "+    return a + b" in cli(clone, "diff", "a").stdout
    cli(clone, "approve", "a")
    assert (cli(clone, "resume", "a").returncode, len(model.requests)) == (0, 2)
    branch = adw.open("a", repo=clone).state.branch_name
    assert git(clone, "show", f"{branch}:calc.py", f"{branch}:notes.txt") == FIXED + "not committed"


def test_work_in_progress_moves_too(repo, model, tmp_path, monkeypatch):
    model.script["implement"] = [
        [bash("echo 1 >> log")],
        Fault(401, "no"),
        [write("calc.py", FIXED)],
        change("calc.py", "log"),
    ]
    with pytest.raises(adw.Failed):
        adw.build(adw.start(TASK, repo=repo))
    clone = moved(repo, tmp_path, monkeypatch)
    shutil.rmtree(repo)
    run = adw.start(TASK, repo=clone)
    adw.build(run)
    run.finish()
    assert (run.worktree / "log").read_text() == "1\n"


def test_a_folder_without_its_bundle_is_named(repo, model, tmp_path, monkeypatch):
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    (run.folder / "trees.bundle").unlink()
    with pytest.raises(adw.UsageError, match="Copy the whole folder"):
        adw.open(run.id, repo=moved(repo, tmp_path, monkeypatch))
