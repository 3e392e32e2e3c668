import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import adwnb as adw
from adwnb.workspace import ports
from tests.project import TASK, commit

ECHO = "echo $ADWNB_PORT $ADWNB_PORT_2 $ADWNB_PORT_3 $ADWNB_PORT_4 $PORT $BACKEND_PORT $FRONTEND_PORT"


def port_of(owner):
    return int(ports.port_variables(Path(owner))["ADWNB_PORT"])


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_setup_commands_and_checks_share_ports_that_a_fork_does_not(repo, model, sandbox):
    checks = f"[checks]\ndefault = ['true']\nports = ['{ECHO}']"
    commit(repo, {"adwnb.toml": f"sandbox = {sandbox}\nsetup = ['{ECHO} >ports.txt']\n{checks}"})
    run = adw.start(TASK, repo=repo)
    ours = run.session.shell.run(ECHO, 10).output.split()
    assert len(set(ours[:4])) == 4 and ours[4:] == [ours[0], ours[0], ours[1]]
    assert (run.worktree / "ports.txt").read_text().split() == ours
    assert adw.check(adw.open(run.id, repo), "ports").commands[0].output.split() == ours
    fork = run.fork()
    theirs = fork.session.shell.run(ECHO, 10).output.split()
    assert len(theirs) == 7 and not set(ours) & set(theirs)
    assert fork.session.bench.survey().fingerprint == run.session.bench.survey().fingerprint


def test_runs_that_start_at_once_get_different_ports_until_none_is_left(monkeypatch):
    monkeypatch.setattr(ports, "_BLOCKS", range(20_000, 20_000 + 12 * ports.PER_RUN, ports.PER_RUN))
    monkeypatch.setattr(ports, "_is_free", lambda port: True)
    oldest = port_of("/first")
    with ThreadPoolExecutor(4) as pool:
        others = list(pool.map(port_of, (f"/run{number}" for number in range(11))))
    assert len({oldest, *others}) == 12
    assert port_of("/late") in {oldest, *others}


def test_a_run_keeps_its_ports_unless_one_is_taken():
    port = port_of("/run")
    assert port_of("/run") == port
    with socket.create_server(("127.0.0.1", port + 1)):
        assert port_of("/run") != port
