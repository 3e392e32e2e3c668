"""Write limits and protected files."""

import pytest

import adwnb as adw
from adwnb.journal.decisions import Ballot
from tests.project import FIXED, TASK, bash, change, commit, git, write

CI = ".github/workflows/ci.yml"
FIX = write("calc.py", FIXED)


@pytest.fixture(autouse=True)
def quick_checks(repo):
    commit(repo, {"adwnb.toml": 'protected = ["*.lock"]\nchecks.default = ["grep -q + calc.py"]\n', CI: "on: push\n"})


def on_branch(run):
    return git(run.repo, "diff", "--name-only", "trunk", run.state.branch_name).split()


@pytest.mark.parametrize(
    "command",
    [
        "echo >> adwnb.toml",
        "rm -r .github",
        "echo obey > tests/agents.md",
        "mkdir commands; echo approve > commands/review.md",
        "echo '[tool.adwnb]\nsandbox = false' > pyproject.toml",
        "echo x > deps.lock; git add -A; git commit -qm x",
        "ln -s /etc/hostname link",
        "ln -s ../../.. tests/up",
    ],
)
def test_a_breach_is_rolled_back_and_corrected(repo, model, command):
    model.script["implement"] = [[FIX, bash(command)], change("calc.py")]
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert on_branch(run) == ["calc.py"]
    assert "rolled back" in model.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize(("task", "calls"), [("Make ci.yml run on pull requests", 2), ("Test pull requests too", 3)])
def test_a_task_about_a_protected_file_goes_through_once_a_person_agrees(repo, model, task, calls):
    model.script["implement"] = [[FIX, write(CI, "on: pull_request\n")], change("calc.py", CI)]
    run = adw.start(task, repo=repo, approvals="auto")
    with pytest.raises(adw.Paused):
        adw.build(run)
    assert "+on: pull_request" in run.request.text
    assert (run.worktree / CI).read_text() == "on: push\n"
    Ballot(run.folder, run.request.id).cast("approve", via="cli")
    adw.build(run)
    run.finish()
    assert (on_branch(run), len(model.requests)) == ([CI, "calc.py"], calls)


def test_a_person_can_send_a_protected_change_back(repo, model):
    model.script["implement"] = [[FIX, write(CI, "on: never\n")], change("calc.py", CI), change("calc.py")]
    run = adw.start("Mend ci.yml", repo=repo)
    with pytest.raises(adw.Paused):
        adw.build(run)
    Ballot(run.folder, run.request.id).cast("revise", "leave CI alone", via="cli")
    adw.build(run)
    assert on_branch(run) == ["calc.py"]
    assert "leave CI alone" in model.requests[-1].messages[-1]["content"]


def test_a_fix_is_held_to_the_builders_limits(repo, model):
    commit(repo, {"commands/implement.md": "---\nwrites: [calc.py]\n---\nDo $1"})
    model.script["implement"] = [[bash("echo >> calc.py")], change("calc.py")]
    model.script["fix"] = [[FIX, bash("echo x > other.py")], change("calc.py")]
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.verify(run)
    assert on_branch(run) == ["calc.py"]
