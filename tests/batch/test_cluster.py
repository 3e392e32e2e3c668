import json
import signal
import socket
from pathlib import Path

import pytest

from adwnb.headless.batch.parcels import Checkout
from adwnb.workspace.repository import Repository
from tests.batch.project import (
    alive,
    arguments,
    batch,
    dask,
    descendants,
    is_sleeping,
    numbered,
    project,
    running,
    times_shipped,
    until,
)
from tests.project import bash, cli, commit, git


def test_a_shallow_checkout_is_cloned_with_its_settings_and_without_its_secrets(repo, tmp_path):
    commit(repo, {"more.py": ""})
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{repo}", "shallow")
    shallow = tmp_path / "shallow"
    git(shallow, "remote", "set-url", "origin", "https://user:dummy-token@git.invalid/o/calc.git")
    (shallow / "adwnb.toml").write_text("network = true\n")
    (shallow / ".env").write_text("KEY=dummy-token\n")
    checkout = Checkout.of(Repository.find(shallow), [])
    clone = checkout.clone(tmp_path / "worker", [])
    assert "dummy-token" not in repr(checkout)
    assert git(clone, "log", "--format=%H") == git(repo, "rev-parse", "HEAD")
    assert git(clone, "remote", "get-url", "origin") == "https://git.invalid/o/calc.git"
    assert git(clone, "status", "--porcelain") == "?? adwnb.toml"


@pytest.mark.slow
def test_all_finish_and_none_ships_twice_when_a_worker_is_killed(tmp_path, model, monkeypatch):
    ships = tmp_path / "ships"
    repo, honest = project(tmp_path), model.script["implement"]
    path = repo / "notebooks" / "short.ipynb"
    noted = json.dumps(f"open({str(ships)!r}, 'a').write(run.id + ' ')\nrun.finish()")[1:-1]
    path.write_text(path.read_text().replace("run.finish()", noted))
    slept = []

    def first(request):
        """The fifth run to begin hangs, by when others have been sent home."""
        if len({request.run_id for request in model.requests}) >= 5 and not slept:
            slept.append(request.run_id)
            return [bash("sleep 300")]
        return honest[0]

    model.script["implement"] = [first, honest[1]]
    with dask(tmp_path, workers=2) as (address, workers):
        monkeypatch.delenv("OPENAI_API_KEY")  # only the workers have it
        with running(repo, *arguments(repo, numbered(6), "--scheduler", address)) as process:
            until(lambda: any(map(is_sleeping, workers)))
            victim = next(filter(is_sleeping, workers))
            family = descendants(victim)
            victim.kill()
            rows = json.loads(process.communicate(timeout=200)[0])
        assert [row["status"] for row in rows] == ["accepted"] * 6, rows
        assert (process.returncode, alive(family)) == (0, [])
    assert sorted(ships.read_text().split()) == sorted(row["run_id"] for row in rows)
    for row in rows:
        assert times_shipped(repo, row["run_id"]) == 1 and Path(row["notebook"]).exists()
        assert "a + b" in git(repo, "show", f"{row['branch_name']}:calc.py")


@pytest.mark.slow
def test_a_budget_and_ctrl_c_reach_the_workers_and_the_run_goes_on_after_each(tmp_path, model):
    repo = project(tmp_path)
    edit, answer = model.script["implement"]
    model.script["implement"] = [edit, [bash("sleep 300")], answer]
    with dask(tmp_path, workers=1) as (address, [worker]):
        code, [row] = batch(repo, numbered(1), "--scheduler", address, "--budget", "0.0000001")
        assert (code, len(model.requests)) == (3, 1) and "batch's budget" in row["reason"]
        with running(repo, *arguments(repo, numbered(1), "--scheduler", address)) as process:
            until(lambda: is_sleeping(worker))
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
        assert (process.returncode, alive(descendants(worker))) == (130, [])
        assert (batch(repo, numbered(1), "--scheduler", address)[0], len(model.requests)) == (0, 3)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["tcp", "tpc"])
def test_a_wrong_address_gets_one_line(tmp_path, scheme):
    repo = project(tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = cli(repo, *arguments(repo, numbered(1), "--scheduler", f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "No dask scheduler answers" in done.stderr
