"""What holds on every backend. ADWNB_TEST_RECORD=1 with `-m slow` records the streams that the quick suite replays."""

import json
import time

import psutil
import pytest

import adwnb as adw
from adwnb.phases.fix import fix
from adwnb.testing import Fault
from adwnb.workspace.strays import OWNER_VARIABLE
from tests.backends.stage import SLEEP
from tests.project import BUGGY, FIXED, change, events, git

MEND = "sed -i.old 's/a - b/a + b/' calc.py && rm calc.py.old"


def counted(run):
    usages = [event["usage"] for event in events(run, "model_called")]
    kinds = ("input_tokens", "cache_read_tokens", "output_tokens")
    counts = {kind: sum(usage.get(kind) or 0 for usage in usages) for kind in kinds}
    counts["input_tokens"] += sum(usage.get("cache_write_tokens") or 0 for usage in usages)
    return counts


def processes_of(run):
    everyone = psutil.process_iter(["environ"])
    return [p for p in everyone if (p.info["environ"] or {}).get(OWNER_VARIABLE) == str(run.worktree)]


def test_a_build(stage):
    stage.model.script["implement"] = [[stage.row.shell(MEND)], change("calc.py")]
    run = stage.start("build")
    assert adw.build(run).changed_files == ["calc.py"]
    assert git(stage.repo, "show", f"{run.state.branch_name}:calc.py") == FIXED.strip()
    [tool] = events(run, "tool_called")
    assert tool["ok"]
    assert "calc.py.old" in tool["detail"]
    [call] = events(run, "call_started")
    stored = map(json.loads, (run.folder / call["conversation"]).read_text().splitlines())
    roles = [line["message"]["role"] for line in stored if "message" in line]
    assert roles == ["user", "assistant", "tool", "assistant"]
    assert counted(run) == stage.served
    assert all(event["usage"]["cost_usd"] > 0 for event in events(run, "model_called"))


def test_a_gate_correction_goes_on_in_the_conversation_and_no_token_counts_twice(stage):
    stage.model.script["implement"] = [[stage.row.shell(MEND)], change("calc.py", "other.py"), change("calc.py")]
    run = stage.start("correction")
    assert adw.build(run).changed_files == ["calc.py"]
    assert counted(run) == stage.served
    if stage.starts:
        first, second = stage.starts
        assert second["prompt"].startswith("Your answer was not accepted")
        assert any(f'"{word}"' in "".join(first["lines"]) for word in set(second["argv"]) - set(first["argv"]))
    if stage.real:
        history = stage.model.requests[-1].messages
        assert "tool" in [message["role"] for message in history]
        assert "was not accepted" in json.dumps(history)


def test_a_model_error_is_a_failure(stage):
    stage.model.script["implement"] = [Fault(400, "The model is out of sorts")]
    run = stage.start("error")
    with pytest.raises(adw.Failed, match="out of sorts"):
        adw.build(run)
    assert not any(counted(run).values())


def test_a_timeout_ends_every_process(stage):
    stage.model.script["implement"] = [[stage.row.shell(SLEEP)], change("calc.py")]
    seconds = stage.row.seconds if stage.real else 1
    run, began = stage.start("timeout", f"[limits]\nagent_seconds = {seconds}"), time.monotonic()
    with pytest.raises(adw.Failed, match=r"limits\.agent_seconds"):
        adw.build(run)
    assert time.monotonic() - began < seconds + 20
    assert not stage.real or stage.model.requests
    assert not psutil.wait_procs(processes_of(run), timeout=10)[1]


def test_a_read_only_command_cannot_write(real_stage):
    stage, seen = real_stage, []

    def answer(request):
        seen.append((run.worktree / "calc.py").read_text())
        return {"summary": "add is wrong", "issue_class": "bug"}

    stage.model.script["classify_issue"] = [[stage.row.shell(MEND)], answer]
    run = stage.start("read-only")
    adw.classify(run)
    assert seen == [BUGGY]
    tools = stage.model.requests[0].body.get("tools", [])
    assert not {tool.get("function", tool).get("name", "").lower() for tool in tools} & {"edit", "write"}


def test_a_fix_that_is_done_again_does_not_see_the_first(real_stage):
    stage = real_stage
    stage.model.script["implement"] = [[stage.row.shell(MEND)], change("calc.py", summary="Built it")]
    run = stage.start("rewind")
    adw.build(run)
    fix(run, adw.Envelope(summary="The first complaint"))
    run.rewind("fix")
    fix(run, adw.Envelope(summary="The second complaint"))
    history = json.dumps(stage.model.requests[-1].messages)
    assert "Built it" in history
    assert "The second complaint" in history
    assert "The first complaint" not in history
    assert "The conversation so far" not in history
    assert counted(run) == stage.served
