import pytest

import adwnb as adw
from tests.engine.cells import cheap_repo, start
from tests.project import FIXED, bash, change, git, write


def test_a_long_task_is_taken_and_a_longer_one_refused(tmp_path, model):
    repo = cheap_repo(tmp_path)
    with pytest.raises(adw.UsageError, match="limit of 500,000 characters"):
        adw.start("x" * 500_001, repo=repo)
    assert not (repo / "runs").exists()
    assert len(adw.start("x" * 500_000, repo=repo).task) == 500_000


def test_a_huge_new_file_stops_the_run_before_it_is_hashed(tmp_path, model):
    repo = cheap_repo(tmp_path)
    model.script["implement"] = [[bash("truncate -s 101M dump"), write("calc.py", FIXED)], change("calc.py")]
    with pytest.raises(adw.Failed, match="dump has 105,906,176 bytes, over the limit of 100 MiB"):
        adw.build(run := start(repo))
    assert "105906176" not in git(repo, "cat-file", "--batch-all-objects", "--batch-check")
    (run.worktree / "dump").unlink()
    assert (adw.build(start(repo)).changed_files, len(model.requests)) == (["calc.py"], 2)
