"""Repositories as people really have them: the right fix is accepted in each, with no configuration."""

import pytest

import adwnb as adw
from tests.project import BUGGY, FILES, FIXED, TASK, TESTS, bash, change, commit, git, make_repo, put, write

STRICT = "[pytest]\naddopts = -p no:cacheprovider --strict-config -x\nfilterwarnings = error\n"


def linked_checkout(repo):
    git(repo, "worktree", "add", "-q", "--detach", repo.with_name("linked"))
    return repo.with_name("linked")


def through_a_link(repo):
    repo.with_name("link").symlink_to(repo)
    return repo.with_name("link") / "tests"


def autocrlf(repo):
    git(repo, "config", "core.autocrlf", "true")


def tracked_though_ignored(repo):
    commit(repo, {".gitignore": "calc.py\n"})


def own_runs_folder(repo):
    commit(repo, {"runs/exp1/notes.txt": "mine"})


def strict_pytest(repo):
    commit(repo, {"pytest.ini": STRICT})


def with_xdist(repo):
    commit(repo, {"pytest.ini": "[pytest]\naddopts = -n1\n"})


def a_name_that_is_not_utf8(repo):
    commit(repo, {"caf\udce9.txt": "x"})
    put(repo, {"dirty\udce9.txt": "x"})


def sha256(repo):
    other = repo.with_name("sha256")
    other.mkdir()
    git(other, "init", "-q", "--object-format=sha256")
    commit(other, FILES)
    return other


def awkward_path(repo):
    return make_repo(repo.with_name("it's a $café [1]: {x} #2%"))


SHAPES = [linked_checkout, through_a_link, autocrlf, tracked_though_ignored, own_runs_folder, strict_pytest]
SHAPES += [with_xdist, a_name_that_is_not_utf8, sha256, awkward_path]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_right_fix_is_accepted(repo, model, shape):
    more = TESTS + "\n\ndef test_more():\n    assert add(1, 1) == 2\n"
    edits = [write("calc.py", FIXED), write("tests/test_calc.py", more), bash("git status --short")]
    model.script["implement"] = [edits, change("calc.py", "tests/test_calc.py")]
    run = adw.start(TASK, repo=shape(repo) or repo)
    adw.build(run, adw.plan(run, "bug"), retries=0)
    assert " M calc.py" in model.requests[-1].messages[-1]["content"]
    assert adw.check(run).tests_passed == 3
    run.finish()
    assert (run.repo / "calc.py").read_text() == BUGGY


def test_an_agent_makes_a_file_whose_name_is_not_utf8(repo, model):
    model.script["implement"] = [[write("calc.py", FIXED), bash("touch $'x\\xff'")], change("calc.py")]
    with pytest.raises(adw.Rejected, match="is not in changed_files"):
        adw.build(adw.start(TASK, repo=repo), retries=0)
    run = adw.open(adw.start(TASK, repo=repo).id, repo=repo)
    put(run.worktree, {"y\udcff": "by hand"})
    assert adw.ship(run).changed_files == ["calc.py", "x?", "y?"]
