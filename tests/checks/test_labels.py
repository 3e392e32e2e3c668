"""New, old, flaky and known failures."""

import pytest

import adwnb as adw
from adwnb.journal.decisions import Ballot
from tests.project import BUGGY, FIXED, TASK, TESTS, commit, events, put, write

FAILS_ONCE = """
import pathlib

def test_moody():
    marker = pathlib.Path("seen")
    seen = marker.exists()
    marker.touch()
    assert seen
"""
BROKEN = "def test_broken():\n    assert 1 == 2\n"
KNOWN = 'known_failures = ["tests/test_more.py::test_broken"]\n'


def checked(repo, files):
    run = adw.start(TASK, repo=repo)
    put(run.worktree, files)
    return adw.check(run)


def labels(tests):
    return {test.id.rpartition("::")[2]: test.label for test in tests}


def test_failures_are_new_or_old(repo, model):
    result = checked(repo, {"calc.py": BUGGY.replace("a * 2", "a")})
    assert labels(result.failures) == {"test_add": "old", "test_double": "new"}


def test_a_flaky_test_is_excused(repo, model):
    commit(repo, {"tests/test_more.py": FAILS_ONCE})
    result = checked(repo, {"calc.py": FIXED})
    assert (result.passed, labels(result.excused)) == (True, {"test_moody": "flaky"})


def test_code_that_is_right_only_the_second_time_is_not_flaky(repo, model):
    second_time = "import os\nSEEN = os.path.exists('seen')\nopen('seen', 'w').close()\n"
    result = checked(repo, {"calc.py": second_time + BUGGY.replace("a - b", "a + b if SEEN else 0")})
    assert (result.passed, labels(result.failures)) == (False, {"test_add": "old"})


def test_a_test_that_now_passes_only_alone_is_not_flaky(repo, model):
    stateful = "CALLS = []\n" + FIXED.replace("return a + b", "CALLS.append(1)\n    return a + b")
    result = checked(repo, {"calc.py": stateful.replace("a * 2", "a * 2 + len(CALLS)")})
    assert (result.passed, labels(result.failures)) == (False, {"test_double": "new"})


@pytest.mark.parametrize(
    ("command", "passed"),
    [
        ("python -m pytest", True),
        ("python -m pytest && true", True),
        ("python -m pytest && false", False),
        ("python -m pytest -x tests/test_calc.py tests/test_more.py", False),
    ],
)
def test_a_known_failure_excuses_only_itself(repo, model, command, passed):
    commit(repo, {"tests/test_more.py": BROKEN, "adwnb.toml": f'{KNOWN}checks.default = ["{command}"]'})
    assert checked(repo, {"calc.py": FIXED}).passed == passed


def test_the_plan_approval_ticks_failures_off(repo, model):
    commit(repo, {"tests/test_more.py": BROKEN})
    run = adw.start(TASK, repo=repo)
    plan = adw.plan(run, "bug")
    with pytest.raises(adw.Paused):
        adw.approve(run, plan)
    assert run.request.failing == ["tests/test_calc.py::test_add", "tests/test_more.py::test_broken"]
    Ballot(run.folder, run.request.id).cast("approve", via="cli", known_failures=run.request.failing[1:])
    adw.build(run, adw.approve(run, plan))
    assert run.finish().proof[0].note == "default: 2 tests passed, 1 known failure"


def test_a_suite_that_never_ends_fails(repo, model):
    put(repo, {"adwnb.toml": 'checks.default = ["test ! -f hang || sleep 600"]\nlimits.check_seconds = 0.5'})
    assert "timed out" in checked(repo, {"hang": ""}).headline


def test_a_waiver_is_a_persons_and_lasts_while_the_tests_stay(repo, model):
    run = adw.start(TASK, repo=repo, approvals="auto")
    put(run.worktree, {"calc.py": FIXED, "tests/test_calc.py": TESTS.split("\n\n\ndef test_double")[0] + "\n"})
    with pytest.raises(adw.Paused):
        adw.verify(run)
    assert "test_double" in run.request.text and model.requests == []
    Ballot(run.folder, run.request.id).cast("approve", via="cli")
    assert adw.verify(run).passed
    put(run.worktree, {"README.md": "more"})
    assert "1 waived objection" in run.finish().proof[0].note
    put(run.worktree, {"tests/test_calc.py": "def test_nothing(): pass\n"})
    with pytest.raises(adw.Paused):
        run.finish()


def test_an_objection_goes_to_the_builder_once_and_then_to_a_person(repo, model):
    commit(repo, {"calc.py": FIXED})
    model.script["implement"][0] = [write("calc.py", FIXED + "# fixed\n")]
    run = adw.start(TASK, repo=repo, approvals="auto")
    adw.build(run, adw.plan(run, "bug"))
    with pytest.raises(adw.Paused):
        adw.verify(run)
    assert [request.command for request in model.requests].count("fix") == 1
    assert "no test that fails on the base" in model.requests[-1].messages[-1]["content"]
    Ballot(run.folder, run.request.id).cast("reject", "needs a test", via="cli")
    with pytest.raises(adw.Rejected, match="needs a test"):
        adw.verify(run)
    assert [event["cached"] for event in events(run, "checks_ran")] == [False, True]
