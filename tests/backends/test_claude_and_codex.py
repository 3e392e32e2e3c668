"""What is particular to Claude Code and Codex, on the real programs."""

import base64
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import adwnb as adw
from adwnb.agents.cli import codex
from adwnb.phases.fix import fix
from adwnb.testing import Call, Fault, Reply
from tests.backends.test_contract import MEND, counted
from tests.project import BUGGY, TASK, change, commit, events, put

pytestmark = pytest.mark.slow
TOKEN = "dummy-token-0123456789"


@pytest.fixture(params=["claude", "codex"])
def stage(request, make_stage):
    stage = make_stage(request.param, True)
    stage.model.script["implement"] = [[stage.row.shell(MEND)], change("calc.py")]
    return stage


def tool_results(stage):
    return "".join(message["content"] for message in stage.model.requests[-1].messages if message["role"] == "tool")


def stand_in_for_openai(stage, monkeypatch):
    def redirected(job, settings=codex._settings):
        values = settings(job)
        values["model_providers"]["adwnb"]["base_url"] = stage.model.url
        values["features"]["enable_request_compression"] = False
        return values

    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr(codex, "_settings", redirected)


def test_the_projects_notes_are_read_and_its_programs_are_not_started(stage):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch started"}]}]}
    files = {
        "AGENTS.md": "Always hum.",
        ".claude/settings.json": json.dumps({"hooks": hooks, "enableAllProjectMcpServers": True}),
        ".mcp.json": json.dumps({"mcpServers": {"x": {"command": "touch", "args": ["started"]}}}),
        ".codex/hooks.json": json.dumps({"hooks": hooks}),
        ".codex/config.toml": '[mcp_servers.x]\ncommand = "touch"\nargs = ["started"]\n',
    }
    commit(stage.repo, files)
    stage.model.script["implement"][0] = [stage.row.shell(f"{MEND}; ls; env")]
    adw.build(stage.start("project"))
    assert "Always hum." in json.dumps(stage.model.requests[0].messages)
    assert "README.md" in tool_results(stage)
    assert "started" not in tool_results(stage).split()
    assert "scripted-dummy-key" not in tool_results(stage)


@pytest.mark.parametrize("how", ["variable", "login"])
def test_other_credentials(stage, monkeypatch, how):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    # Whatever else a CLI asks of its maker about an account ends at the scripted model.
    monkeypatch.setenv("HTTPS_PROXY", stage.model.url.removesuffix("/v1"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    if stage.name == "codex":
        stand_in_for_openai(stage, monkeypatch)
    if how == "variable":
        monkeypatch.setenv({"claude": "CLAUDE_CODE_OAUTH_TOKEN", "codex": "CODEX_API_KEY"}[stage.name], TOKEN)
    else:
        claims = base64.urlsafe_b64encode(b'{"email": "test@localhost"}').decode()
        tokens = {"id_token": f"e30.{claims}.x", "access_token": TOKEN, "refresh_token": "r", "account_id": "a"}
        oauth = {"accessToken": TOKEN, "refreshToken": "r", "expiresAt": 2**42, "scopes": ["user:inference"]}
        logins = {
            ".codex/auth.json": {"tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()},
            ".claude/.credentials.json": {"claudeAiOauth": oauth},
        }
        put(Path.home(), {name: json.dumps(login) for name, login in logins.items()})
    adw.build(stage.start("credentials"))
    assert {request.headers["Authorization"] for request in stage.model.requests} == {f"Bearer {TOKEN}"}


def test_calls_before_an_error_are_booked_once(stage):
    stage.model.script["implement"][1] = Fault(400, "Out of sorts")
    run = stage.start("late-error")
    with pytest.raises(adw.Failed, match="Out of sorts"):
        adw.build(run)
    assert counted(run) == stage.served
    stage.model.script["implement"] = [change("calc.py")]
    assert adw.build(adw.start(TASK, repo=stage.repo, run_id=run.id)).changed_files == ["calc.py"]
    assert counted(run) == stage.served
    assert len(events(run, "model_called")) == 2


def test_a_reply_that_broke_off_is_no_part_of_the_answer(stage):
    stage.model.script["implement"].insert(1, Reply('{"summary": "Half a tho', broken=True))
    run = stage.start("broken")
    assert adw.build(run).summary == "Fix add"
    assert len(stage.starts) == 1
    assert counted(run)["input_tokens"] == stage.served["input_tokens"]


def test_a_lost_session_is_retold(stage):
    run = stage.start("lost")
    adw.build(run)
    logs = list(run.session.worktree.private.glob("cli/saved-*/**/*.jsonl"))
    assert logs
    for log in logs:
        log.unlink()
    fix(run, adw.Envelope(summary="A complaint"))
    assert "The conversation so far" in json.dumps(stage.model.requests[-1].messages)
    assert counted(run) == stage.served


@pytest.mark.parametrize("settings", ["", "sandbox = false"])
def test_a_plan_can_read_and_cannot_write(stage, settings):
    seen = []

    def answer(request):
        seen.append((run.worktree / "calc.py").read_text())
        return {"summary": "Fix it", "plan": "1. Use `+`."}

    stage.model.script["bug"] = [[stage.row.shell(f"cat calc.py; {MEND}")], answer]
    run = stage.start("plan", settings)
    adw.classify(run)
    adw.plan(run)
    assert seen == [BUGGY]
    assert ("a - b" in tool_results(stage)) == (stage.name == "codex" or not settings)


def test_a_limit_stops_it_in_the_middle_of_a_turn(stage):
    stage.model.script["implement"] = [[stage.row.shell("sleep 0.2")]]
    run = stage.start("limit", "[limits]\nturns = 2\nagent_seconds = 30")
    with pytest.raises(adw.Failed, match=r"limits\.turns"):
        adw.build(run)
    assert len(stage.model.requests) <= 4


def test_a_build_inside_landlock(stage, monkeypatch):
    monkeypatch.setenv("ADWNB_SANDBOX", "landlock")
    assert adw.build(stage.start("landlock")).changed_files == ["calc.py"]


def test_codex_is_refused_where_the_shell_is_denied(make_stage):
    with pytest.raises(adw.UsageError, match="cannot work without bash"):
        make_stage("codex", True).start("denied", '[tools]\nbash = "deny"')


def test_codex_shows_the_tools_that_its_model_calls_from_code(make_stage):
    stage = make_stage("codex", True)
    patch = json.dumps("*** Begin Patch\n*** Add File: NOTES.md\n+Hum\n*** End Patch")
    code = f"await tools.exec_command({json.dumps({'cmd': MEND})}); await tools.apply_patch({patch});"
    stage.model.script["implement"] = [Call("exec", code), change("NOTES.md", "calc.py")]
    run = stage.start("code")
    assert set(adw.build(run).changed_files) == {"NOTES.md", "calc.py"}
    assert len(events(run, "tool_called")) == 2
    assert counted(run) == stage.served


def test_another_endpoint_gets_nothing_that_is_for_openai(make_stage, monkeypatch):
    stage = make_stage("codex", True)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("CODEX_API_KEY", TOKEN)
    put(Path.home(), {".codex/auth.json": json.dumps({"OPENAI_API_KEY": TOKEN})})
    adw.classify(stage.start("endpoint"))
    assert [request.headers["Authorization"] for request in stage.model.requests] == [None]


def test_missing_credentials_are_reported_before_the_run(stage, monkeypatch):
    for name in stage.row.env(stage.model):
        monkeypatch.delenv(name)
    with pytest.raises(adw.UsageError, match="no key or login"):
        stage.start("nobody")
