import json

import pytest

from tests.batch.project import dask, is_sleeping, project, running, until
from tests.project import cli, git

pytestmark = pytest.mark.slow
LABELLED = ["batch", "--label", "adwnb", "--workflow", "short", "--json"]


@pytest.fixture
def repo(tmp_path):
    return project(tmp_path)


def test_each_labelled_issue_gets_one_pull_request(repo, remote, hub, model):
    for labels in (["adwnb"], [], ["adwnb"]):
        hub.add_issue("add() subtracts", "It should add.", labels)
    for _ in range(2):
        done = cli(repo, *LABELLED)
        assert done.returncode == 0, done.stdout + done.stderr
        rows = json.loads(done.stdout)
        assert [row["task"] for row in rows] == ["#1", "#3"]
        assert sorted(row["pull_request_url"] for row in rows) == [pull["html_url"] for pull in hub.pulls.values()]


def test_a_worker_killed_after_shipping_leads_to_no_second_pull_request(repo, remote, hub, model, tmp_path):
    hub.add_issue("add() subtracts", "It should add.", ["adwnb"])
    path, mark = repo / "notebooks" / "short.ipynb", tmp_path / "shipped"
    hang_once = json.dumps(f"!test -e {mark} || (touch {mark}; sleep 300)\nrun.finish()")[1:-1]
    path.write_text(path.read_text().replace("run.finish()", hang_once))
    with dask(tmp_path, workers=2) as (address, workers), running(repo, *LABELLED, "--scheduler", address) as process:
        until(lambda: any(map(is_sleeping, workers)), 60)
        assert len(hub.pulls) == 1
        next(filter(is_sleeping, workers)).kill()
        [row] = json.loads(process.communicate(timeout=100)[0])
    assert (row["status"], len(hub.pulls)) == ("accepted", 1), row["reason"]
    assert git(remote, "rev-parse", row["branch_name"]) == git(repo, "rev-parse", row["branch_name"])
