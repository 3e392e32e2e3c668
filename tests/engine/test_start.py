import subprocess
import sys

import pytest

import adwnb as adw
from tests.project import FIXED, TASK, commit, git, put


def test_which_run_a_task_takes_up(repo, model):
    first = adw.start(TASK, repo=repo)
    adw.build(first)
    commit(repo, {"a.txt": "a"})
    assert adw.start(TASK, repo=repo).id == first.id
    assert adw.start(TASK, repo=repo, workflow="other").id != first.id
    first.finish()
    second = adw.start(TASK, repo=repo)
    assert second.id != first.id
    assert adw.start(TASK, repo=repo, new=True).id not in (first.id, second.id)


def test_a_run_id_belongs_to_one_task(repo, model):
    adw.start(TASK, repo=repo, run_id="mine")
    with pytest.raises(adw.UsageError, match="another task"):
        adw.start("something else", repo=repo, run_id="mine")


def test_uncommitted_files_are_named_or_brought_along(repo, model, capsys):
    put(repo, {"calc.py": FIXED, "new.txt": "new", ".env": "KEY=1"})
    git(repo, "add", "new.txt")
    before = git(repo, "status", "--porcelain"), git(repo, "rev-parse", "HEAD")
    assert not (adw.start(TASK, repo=repo).worktree / "new.txt").exists()
    assert "new.txt" in capsys.readouterr().err
    brought = adw.start(TASK, repo=repo, with_changes=True).worktree
    assert ((brought / "calc.py").read_text(), (brought / "new.txt").read_text()) == (FIXED, "new")
    assert not (brought / ".env").exists()
    assert (git(repo, "status", "--porcelain"), git(repo, "rev-parse", "HEAD")) == before


def test_a_repository_with_no_commit(tmp_path, model):
    git(tmp_path, "init", "-q")
    with pytest.raises(adw.UsageError, match="no commit yet"):
        adw.start(TASK, repo=tmp_path)


def test_hooks_and_a_missing_signer_do_not_matter(repo, model):
    for hook in ("pre-commit", "post-checkout", "reference-transaction", "post-index-change"):
        put(repo, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch {repo}/hooked; exit 1\n"})
        (repo / ".git/hooks" / hook).chmod(0o755)
    git(repo, "config", "commit.gpgsign", "true")
    git(repo, "config", "gpg.program", "no-such-signer")
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert git(repo, "show", f"{run.state.branch_name}:calc.py") == FIXED.strip()
    assert not (repo / "hooked").exists()


def test_a_users_commit_on_the_branch_is_never_overwritten(repo, model):
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    git(repo, "switch", "-q", run.state.branch_name)
    commit(repo, {"mine.txt": "mine"})
    with pytest.raises(adw.UsageError, match="commits that run"):
        run.finish()
    assert git(repo, "show", "HEAD:mine.txt") == "mine"


def test_eight_runs_start_at_once(repo, model):
    script = "import sys, adwnb; print(adwnb.start(sys.argv[1]).worktree)"
    starts = [subprocess.Popen([sys.executable, "-c", script, f"task {n}"], cwd=repo, stdout=-1) for n in range(8)]
    worktrees = {start.communicate()[0] for start in starts}
    assert ([start.returncode for start in starts], len(worktrees)) == ([0] * 8, 8)


def test_a_deleted_worktree_comes_back(repo, model):
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    subprocess.run(["rm", "-rf", run.worktree], check=True)
    assert adw.check(adw.open(run.id, repo=repo)).passed


def test_a_required_command_must_exist(repo, model):
    with pytest.raises(adw.UsageError, match="review"):
        adw.start(TASK, repo=repo, requires=["/reveiw"])
