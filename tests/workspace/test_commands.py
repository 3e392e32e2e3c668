"""What agents' commands can do to a run, and cannot."""

import psutil
import pytest

import adwnb as adw
from tests.project import TASK, put


@adw.phase(kind="code", owner="test", description="Run one command")
def shell(ph, command, seconds=None):
    return ph.shell(command, seconds)


@pytest.fixture
def run(mechanism, repo, model):
    put(repo, {"adwnb.toml": '[checks]\ndefault = ["true"]'})
    return adw.start(TASK, repo=repo)


def test_bytes_that_are_not_utf8(run):
    assert shell(run, r"printf 'a\xff\xfeb'").output == "a\ufffd\ufffdb"


def test_a_flood_keeps_head_and_tail(run):
    output = shell(run, "echo first; head -c 200000000 /dev/zero | tr '\\0' x; echo last").output
    assert output.startswith("first") and output.endswith("last\n") and len(output) < 31_000


def test_input_pagers_and_editors_do_not_block(run):
    assert not shell(run, "cat; git log; git commit --allow-empty; read x </dev/tty", 20).timed_out


@pytest.mark.parametrize(
    ("command", "seconds"),
    [("sleep 601.5 & echo hi", 60), ("setsid sleep 601.5 & sleep 0.1", 60), ("sleep 601.5", 0.3)],
)
def test_no_process_outlives_its_phase(run, command, seconds):
    assert shell(run, command, seconds).timed_out == (seconds < 1)
    sleepers = [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "601.5"]]
    assert all(process.status() == "zombie" for process in psutil.wait_procs(sleepers, 0.2)[1])


def test_the_environment_holds_no_secret(repo, model, monkeypatch):
    monkeypatch.setenv("INNOCENT_NAME", "hunter2-hunter2")
    output = shell(adw.start(TASK, repo=repo), "env").output
    assert "PATH=" in output and "hunter2" not in output and "OPENAI" not in output
