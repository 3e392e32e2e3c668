"""`init`, `doctor` and `clean`, and ticking off tests with a plan."""

import json
import socket
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock

import adwnb as adw
from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.reach import reach
from tests.engine import cells
from tests.project import TASK, cli, git, put

FAILING = "tests/test_calc.py::test_add"


def test_init_writes_checks_and_failures_once(repo):
    assert "Wrote checks and known_failures" in cli(repo, "init").stdout
    written = (repo / "adwnb.toml").read_text()
    assert tomllib.loads(written) == {"known_failures": [FAILING], "checks": {"default": ["python -m pytest"]}}
    put(repo, {"adwnb.toml": (mine := written.replace(FAILING, "other"))})
    assert "lacks 1 failing test" in cli(repo, "init").stdout and (repo / "adwnb.toml").read_text() == mine


def test_init_keeps_a_pyproject_as_it_was_saved(repo):
    mine = "# Café\r\n[tool.adwnb.limits]\r\nusd = 1.0  # enough\r\n"
    put(repo, {"pyproject.toml": mine, "pytest.ini": "[pytest]\n"})
    assert json.loads(cli(repo, "init", "--json").stdout)["failing"] == [FAILING]
    text = (repo / "pyproject.toml").read_bytes().decode()
    settings = tomllib.loads(text)["tool"]["adwnb"]
    assert (settings["limits"], settings["known_failures"]) == ({"usd": 1.0}, [FAILING])
    assert "# Café\r\n" in text and "usd = 1.0  # enough\r\n" in text and not (repo / "adwnb.toml").exists()


def test_doctor(repo, model, monkeypatch, tmp_path):
    well = cli(repo, "doctor")
    assert (well.returncode, model.requests) == (0, []), well.stdout
    assert [line.split()[1] for line in well.stdout.splitlines()] == [
        "git",
        "settings",
        "endpoint",
        "sandbox",
        "checks",
    ]
    assert FAILING in well.stdout
    put(repo, {"adwnb.toml": '[checks]\ndefault = "no-such-program"\n'})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        ill = cli(repo, "doctor", "--json")
    faults = {item["name"]: item["note"] for item in json.loads(ill.stdout)["findings"] if not item["ok"]}
    assert (ill.returncode, list(faults)) == (2, ["endpoint", "checks"])
    assert "OPENAI_BASE_URL" in faults["endpoint"] and "no-such-program" in faults["checks"]


def test_the_endpoints_key_and_models_are_tried():
    class Models(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Bearer right" else 401)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"data": [{"id": "small"}]}')

    with HTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        assert "has small" in reach(Address(url, "right"), ["small"])
        assert "does not list big" in reach(Address(url, "right"), ["big", "small"])
        with pytest.raises(adw.Failed, match="Check OPENAI_API_KEY"):
            reach(Address(url, "wrong"), ["small"])
        server.shutdown()


def test_a_failing_test_is_ticked_off_with_the_plan(repo, model):
    run = adw.start(TASK, repo=repo, run_id="a")
    plan = adw.plan(run)
    with pytest.raises(adw.Paused):
        adw.approve(run, plan)
    assert f"--known-failure TEST` lets one go on failing:\n  {FAILING}" in cli(repo, "status", "a").stdout
    assert f"Did you mean {FAILING}" in cli(repo, "approve", "a", "--known-failure", f"{FAILING}s").stderr
    assert cli(repo, "approve", "a", "--known-failure", FAILING).returncode == 0
    adw.approve(run, plan)
    result = adw.check(run)
    assert result.passed and "old, excused" in result._repr_html_()


def test_clean_drops_nothing_that_is_nowhere_else(tmp_path, model):
    repo, runs = cells.cheap_repo(tmp_path / "calc"), {}
    for name in ("merged", "squashed", "unmerged", "edited", "busy", "open", "waiting"):
        run = runs[name] = cells.start(repo, run_id=name)
        cells.put(run, name)
        if name not in ("open", "waiting"):
            run.finish()
    with pytest.raises(adw.Paused):
        adw.approve(runs["waiting"])
    git(repo, "merge", runs["merged"].state.branch_name)
    git(repo, "merge", "--squash", runs["squashed"].state.branch_name)
    git(repo, "commit", "-m", "Squash")
    put(runs["edited"].worktree, {"mine": "by hand"})

    def left():
        branches = git(repo, "branch", "--list", "adwnb/*").split()
        return {name for name, run in runs.items() if run.worktree.exists()}, {b.split("-")[-1] for b in branches}

    with FileLock(runs["busy"].folder / ".lock"):
        said = cli(repo, "clean").stdout
        assert left() == ({"edited", "busy", "open", "waiting"}, {"unmerged", "edited", "busy", "open", "waiting"})
        assert all(why in said for why in ("not merged", "hand edits", "another process", "can be resumed", "waits"))
        assert all(run.folder.exists() for run in runs.values())
        cli(repo, "clean", "--force", "--journals")
        assert left() == ({"busy", "open", "waiting"},) * 2
    assert {path.name for path in (repo / "runs").iterdir()} == {"busy", "open", "waiting"}
    for name in ("open", "waiting"):
        cli(repo, "clean", name, "--force")
    assert left() == ({"busy", "waiting"},) * 2
