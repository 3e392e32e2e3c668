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


@adw.phase(kind="code", owner="test", description="Run commands one after another")
def several(ph, *commands):
    return [ph.shell(command, 0.5 if "sleep" in command else 30) for command in commands]


def test_commands_of_a_phase_share_one_sandbox_and_nothing_else(run):
    first, second = several(run, "cd tests; export LEFT=over; umask 777; echo $PPID", "echo $PPID $LEFT; ls calc.py")
    assert second.output.split() == [first.output.strip(), "calc.py"]


@pytest.mark.parametrize("escape", ["{} &", "setsid {} &", "(setsid env -i /bin/sh -c 'trap \"\" TERM; {} &' &) ;"])
def test_no_process_outlives_its_command(run, escape):
    writer = "(while :; do echo x >>ticks; done)"
    start = escape.format(f"sh -c '{writer}'" if escape.startswith("setsid") else writer)
    counts = "wc -l <ticks; for i in $(seq 20000); do :; done; wc -l <ticks"
    _, counted = several(run, f"{start} until [ -s ticks ]; do :; done", counts)
    before, after = map(int, counted.output.split())
    assert 0 < before == after


@pytest.mark.parametrize(
    "harm",
    [
        "sleep 60",
        "kill -9 0",
        "kill -9 $PPID",
        "kill -STOP $PPID; sleep 60",
        "python -c 'import os; os.set_blocking(1, False)'",
        "exec >&- 2>&-",
    ],
)
def test_the_next_command_works_whatever_the_last_did(run, harm):
    after = several(run, harm, "head -c 3000000 /dev/zero | tr '\\0' x; echo; echo end; exit 7")[1]
    assert (after.exit_code, after.output[-4:]) == (7, "end\n") and "2,970,005 bytes left out" in after.output


def test_a_command_cannot_answer_for_itself(run):
    output = shell(run, "head -c 1 /proc/$PPID/environ || ls -l /proc/$PPID/fd/0 | grep socket: || exit 3")
    assert output.exit_code == 3, output.output


def test_signals_have_their_usual_effect(run):
    piped, ended = several(run, "yes | head -1; echo ${PIPESTATUS[0]}", "kill -TERM $$; echo alive")
    assert piped.output == "y\n141\n" and not ended.ok and "alive" not in ended.output
