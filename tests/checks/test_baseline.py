"""The base commit is checked once, before any model call."""

import pytest

import adwnb as adw
from tests.project import TASK, commit, events, put


def test_runs_share_the_base_commits_results(repo, model, capsys):
    runs = [adw.start(TASK, repo=repo, new=True) for _ in range(2)]
    assert [events(run, "base_checked")[0]["cached"] for run in runs] == [False, True]
    assert "tests/test_calc.py::test_add" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"adwnb.toml": 'checks.default = ["no-such-runner"]'}, "no-such-runner: command not found"),
        ({"adwnb.toml": 'checks.default = ["python -m nose9"]'}, "nose9 is not installed"),
        ({"adwnb.toml": 'checks.default = ["python -m pytest --no-such"]'}, "unrecognized arguments"),
        ({"calc.py": "import leftpad9\n"}, "leftpad9 is not installed"),
        ({"tests/test_calc.py": "import left_pad9\n", "requirements.txt": "left-pad9\n"}, "left_pad9 is not"),
    ],
)
def test_an_environment_that_cannot_run_the_checks_is_refused(repo, model, files, message):
    commit(repo, files)
    with pytest.raises(adw.UsageError, match=message):
        adw.start(TASK, repo=repo)


@pytest.mark.parametrize("files", [{"calc.py": "def (\n"}, {"tests/test_calc.py": "import module_to_write\n"}])
def test_code_that_does_not_load_is_the_task(repo, model, files):
    commit(repo, files)
    assert not events(adw.start(TASK, repo=repo), "base_checked")[0]["passed"]


def test_mended_settings_are_taken_up_by_a_run_that_never_began(repo, model):
    put(repo, {"adwnb.toml": 'checks.default = ["no-such-runner"]'})
    with pytest.raises(adw.UsageError):
        adw.start(TASK, repo=repo)
    (repo / "adwnb.toml").unlink()
    assert adw.check(adw.start(TASK, repo=repo)).tests_passed == 1
