"""The sandbox, tried on decoy files and on listeners that the tests make."""

import os
import shlex
import socket
from pathlib import Path

import pexpect
import pytest

from tests.project import ADWNB, TASK, cli, commit, notebook, put

SERVE = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"


def python(code):
    return f"python -c {shlex.quote(code)}"


def both(session):
    return (lambda command: session.shell.run(command, 30)), (lambda command: session.bench.run(command, 30, {}))


def test_secrets_are_unreadable_and_only_the_copy_is_writable(mechanism, begin, repo, tmp_path, monkeypatch):
    home = Path.home()
    decoys = [home / ".ssh/id", home / ".cargo/credentials.toml", home / ".nvm/.npmrc", repo / ".env"]
    decoys += [repo / ".git/decoy", tmp_path / "elsewhere"]
    put(home, {**dict.fromkeys(decoys, "decoy-value"), ".nvm/nvm.sh": "tool"})
    session, other = begin(), begin()
    journal = session.folder / "journal.jsonl"
    closed = [*decoys, repo / ".git/config", journal, other.worktree.path / "calc.py"]
    targets = [journal, repo / "calc.py", home / "new", home / ".nvm/nvm.sh", session.bench.results / "new"]
    session.bench.results.mkdir(exist_ok=True)
    for run in both(session):
        assert run(f"cat {home}/.nvm/nvm.sh").output == "tool"
        assert run("touch new ~/new $TMPDIR/new").ok
        assert run("cat 2>/dev/null " + " ".join(map(str, closed))).output == ""
        run("; ".join(f"echo planted >> {path}" for path in targets))
    assert not any(path.exists() and "planted" in path.read_text() for path in targets)
    assert (session.record.sandbox.mechanism, session.record.sandbox.waiver) == (mechanism, None)
    assert "PATH=" not in session.shell.run(f"cat /proc/{os.getpid()}/environ", 30).output


def test_agent_and_checks_share_nothing(mechanism, begin):
    agent, check = both(session := begin())
    assert agent("touch ~/a $TMPDIR/a").ok and check(f"touch ~/c $TMPDIR/c {session.bench.reports}/c").ok
    assert not check(f"cat {session.worktree.path}/calc.py").ok and not check("ls ~/a || ls $TMPDIR/a").ok
    agent(f"echo planted > {session.bench.path}/calc.py")
    assert "def add" in (session.bench.path / "calc.py").read_text()
    session.bench.lay_out(session.record.tree, session.bench.survey())
    assert agent("ls ~/a $TMPDIR/a").ok and not check("ls ~/c || ls $TMPDIR/c").ok


def test_network(mechanism, begin):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = python(f"import socket; socket.create_connection({listener.getsockname()})")
        agent, check = both(session := begin())
        assert agent(python(SERVE)).ok and check(python(SERVE)).ok
        assert "`network = true`" in agent(connect).output
        assert "`network = true`" in session.bench.explain(check(connect))
        assert begin("network = true").shell.run(connect, 30).ok


def test_unix_sockets_and_multiprocessing(mechanism, begin, tmp_path, monkeypatch):
    session = begin()
    assert session.shell.run(python("import multiprocessing as m; m.Lock(); m.Manager().list()"), 30).ok
    if any("Unix sockets" in gap for gap in session.record.sandbox.gaps):
        pytest.skip("This kernel's Landlock does not cover them")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := str(tmp_path / "s"))
        listener.listen()
        assert not session.shell.run(python(f"import socket; socket.socket(1).connect({path!r})"), 30).ok


def test_hints_name_settings_that_help(mechanism, begin, tmp_path, monkeypatch):
    put(tmp_path, {"data/x": "1"})
    monkeypatch.setenv("STAGE", "2")
    commands = {f"cat {tmp_path}/data/x": "`readable = ", python("import os; os.environ['STAGE']"): "`pass_env = "}
    plain, wider = begin(), begin(f'readable = ["{tmp_path}/data"]\npass_env = ["STAGE"]')
    for command, hint in commands.items():
        assert hint in plain.shell.run(command, 30).output and wider.shell.run(command, 30).ok
    assert "sandbox" not in plain.shell.run("cat /no/such/file", 30).output


def test_git_works(mechanism, begin):
    for run in both(begin()):
        output = run("echo >> calc.py && git status -s && git diff --stat && git commit -qam Mine && git log --oneline")
        assert output.ok and " M calc.py" in output.output and "Change the project" in output.output


def test_without_a_namespace_the_open_network_is_on_record(begin, monkeypatch):
    monkeypatch.setenv("ADWNB_SANDBOX", "landlock-files")
    session = begin()
    assert "network is open" in session.record.sandbox.gaps[0] and session.shell.run(python(SERVE), 30).ok


def test_with_no_sandbox_only_a_person_or_the_setting_goes_on(begin, repo, model, tmp_path, monkeypatch):
    monkeypatch.setenv("ADWNB_SANDBOX", "seatbelt" if os.uname().sysname == "Linux" else "landlock")
    refused = cli(repo, "run", TASK, "--approvals", "auto")
    assert refused.returncode == 2 and "sandbox = false" in " ".join(refused.stderr.split()) and not model.requests
    commit(repo, {"adwnb.toml": '[checks]\ndefault = ["true"]'})
    flow = notebook(tmp_path / "look.ipynb", "assert run.session.shell.run('true', 9).ok", "run.finish()")
    terminal = pexpect.spawn(ADWNB, ["run", TASK, "--workflow", str(flow), "--run-id", "mine"], cwd=repo, timeout=90)
    terminal.expect("a/c/r")
    terminal.sendline("a")
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 0, terminal.before
    assert '"waiver":{"choice":"approve"' in (repo / "runs/mine/journal.jsonl").read_text()
    assert begin("sandbox = false").record.sandbox.mechanism == "none"
