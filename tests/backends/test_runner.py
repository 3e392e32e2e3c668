"""The runner and the choice of backend, with a small program in pi's place."""

import json
import re
import sys
from pathlib import Path

import pytest

import adwnb as adw
from adwnb.agents import registry
from adwnb.agents.cli.logins import lent
from adwnb.engine.settings import reload_config
from adwnb.phases.fix import fix
from adwnb.schema.config import Config
from tests.project import BUGGY, FIXED, TASK, change, cli, events, put

USAGE = {"input": 10, "output": 5, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 15, "cost": {"total": 0.5}}
PROGRAM = f"""#!{sys.executable}
import contextlib, json, os, pathlib, sys
def say(**line): print(json.dumps(line), flush=True)
def reply(*content):
    say(type="message_end", message=dict(role="assistant", content=content, stopReason="stop", usage={USAGE}))
prompt, state = sys.stdin.read(), pathlib.Path(os.environ["PI_CODING_AGENT_DIR"])
(state / "sessions").mkdir(exist_ok=True)
with (state / "sessions/log").open("a") as log:
    log.write(prompt)
say(type="session", id="one")
reply(dict(type="toolCall", id="a", name="write", arguments=dict(path="calc.py")))
calc = pathlib.Path("calc.py")
before = calc.read_text()
with contextlib.suppress(OSError):
    calc.write_text({FIXED!r})
changed = ["calc.py"] * (calc.read_text() != before)
say(type="tool_execution_end", toolCallId="a", result=dict())
seen = dict(prompt=prompt, log=(state / "sessions/log").read_text(), env=list(os.environ), argv=sys.argv, wrote=changed)
answer = dict(summary="Done", changed_files=changed, issue_class="bug", approved=True)
say(type="seen", **seen)
say(type="message_update", assistantMessageEvent=dict(type="text_delta", delta=json.dumps(answer)))
reply()
"""


@pytest.fixture
def pi(make_stage, tmp_path):
    """Gives what the program saw at its last start."""
    stage = make_stage("pi", False)
    put(tmp_path / "programs", {"pi": PROGRAM})
    (tmp_path / "programs/pi").chmod(0o755)
    return lambda: next(line for line in map(json.loads, stage.starts[-1]["lines"]) if line["type"] == "seen")


def start(repo, settings="", **options):
    put(repo, {"adwnb.toml": settings})
    return adw.start(TASK, repo=repo, **options)


def test_it_gets_its_own_credentials_and_cannot_write_for_a_read_only_command(repo, pi, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy-key")
    adw.classify(start(repo))
    assert [name for name in pi()["env"] if name.endswith("_KEY")] == ["OPENAI_API_KEY"]
    assert not pi()["wrote"]


def test_a_rewind_sees_no_later_turn_and_a_fork_gets_a_recap(repo, pi):
    run = start(repo)
    adw.build(run)
    fix(run, adw.Envelope(summary="First complaint"))
    run.rewind("fix")
    fix(run, adw.Envelope(summary="Second complaint"))
    assert "First complaint" not in pi()["log"]
    assert pi()["log"] != pi()["prompt"]
    fix(run.fork(), adw.Envelope(summary="Third complaint"))
    assert "--session" not in pi()["argv"]
    assert re.search(r"(?s)conversation so far.*Second complaint.*Third complaint", pi()["prompt"])


@pytest.mark.parametrize(("limit", "said"), [("usd = 0.4", "budget"), ("turns = 1", "1 turns")])
def test_a_limit_stops_it_midway_and_a_resume_goes_on(repo, pi, limit, said):
    run = start(repo, f"[limits]\n{limit}")
    with pytest.raises(adw.Failed, match=said):
        adw.classify(run)
    assert len(events(run, "model_called")) == 1
    put(repo, {"adwnb.toml": ""})
    reload_config(run.session)
    adw.classify(run)
    assert pi()["prompt"].startswith("You were interrupted")
    assert "--session" in pi()["argv"]


def test_a_fix_stays_with_its_builder_and_model_names_with_their_backend(repo, pi, model, monkeypatch):
    monkeypatch.delenv("AGENT_CLI_TOOL")
    run = start(repo, '[backends]\nclassify = "pi"\n[models]\nbase = "mine"\n[models.pi]\nlight = "its"')
    adw.classify(run)
    adw.plan(run, model="base")
    adw.build(run, backend="pi")
    fix(run, adw.Envelope(summary="A complaint"))
    chosen = [(call["backend"], call["model"]) for call in events(run, "call_started")]
    assert (chosen[0], chosen[-3:]) == (("pi", "its"), [("openai", "mine"), ("pi", "gpt-5.4"), ("pi", "gpt-5.4")])
    model.script["fix"] = [change()]
    fix(run, adw.Envelope(summary="Another"), backend="openai")
    assert "A complaint" in json.dumps(model.requests[-1].messages)


def test_a_dry_run_only_reads(repo, pi):
    run = start(repo, dry_run=True)
    with pytest.raises(adw.Rejected, match="dry run"):
        adw.build(run)
    assert "read,grep,find,ls" in pi()["argv"]
    assert not pi()["wrote"]
    assert (run.worktree / "calc.py").read_text() == BUGGY


def test_deny_is_passed_on_and_ask_is_refused(repo, pi):
    with pytest.raises(adw.UsageError, match="cannot stop to ask before bash"):
        start(repo, '[tools]\nbash = "ask"')
    adw.build(start(repo, '[tools]\nbash = "deny"'))
    assert "edit,read,grep,find,ls,write" in pi()["argv"]


def test_a_misspelt_phase_is_refused(repo, model):
    with pytest.raises(adw.UsageError, match="Did you mean review"):
        start(repo, '[backends]\nreveiw = "openai"')


def test_a_missing_cli_is_found_before_the_run(repo, model, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    put(repo, {"adwnb.toml": '[backends]\nreview = "opencode"'})
    result = cli(repo, "run", TASK)
    assert result.returncode == 2
    assert "npm install -g opencode-ai" in result.stderr
    assert not model.requests


def test_a_package_can_add_a_backend(tmp_path, monkeypatch):
    entry = "[adwnb.backends]\ntheirs = adwnb.agents.cli.pi:Pi"
    put(tmp_path / "theirs-1.dist-info", {"METADATA": "Name: theirs\nVersion: 1", "entry_points.txt": entry})
    monkeypatch.syspath_prepend(tmp_path)
    assert registry.load_backend(Config(backend="theirs")).default_models["base"] == "openai/gpt-5.4"


def test_only_renewed_tokens_come_back_from_a_login(tmp_path):
    original, copy = tmp_path / "auth.json", tmp_path / "state/auth.json"
    original.write_text(json.dumps({"one": {"refresh": "old", "key": "mine"}}))
    with lent({"auth.json": original}, copy.parent):
        assert json.loads(copy.read_text())["one"]["key"] == "mine"
        copy.write_text(json.dumps({"one": {"refresh": "new", "key": "changed"}, "two": {}}))
    assert json.loads(original.read_text()) == {"one": {"refresh": "new", "key": "mine"}}
    assert not copy.exists()


def test_no_phase_or_notebook_names_a_backend():
    root = Path(adw.__file__).parents[1]
    files = [*root.glob("adwnb/phases/*.py"), *root.glob("notebooks/**/*.ipynb")]
    named = re.compile(r"\b(claude|codex|opencode|openai|pi)\b|backend\s*=", re.IGNORECASE)
    assert len(files) > 15
    assert [file.name for file in files if named.search(file.read_text())] == []
