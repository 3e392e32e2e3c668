"""Tool policies, dry runs and the user's own tools, in whole runs."""

import json
import sys
from typing import Literal

import pexpect
import pytest

import adwnb as adw
from adwnb.testing import call
from tests.engine.cells import CHECKS, decide, start
from tests.project import BUGGY, FILES, FIXED, TASK, bash, change, cli, git, make_repo, put, write

COUNTED = [[bash("echo first >> log"), bash("echo second >> log")], change("log")]


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "calc", FILES | {"adwnb.toml": CHECKS})


def policy(repo, line):
    put(repo, {"adwnb.toml": f"{CHECKS}[tools]\n{line}\n"})


def results(model):
    return [message["content"] for message in model.requests[-1].messages if message["role"] == "tool"]


def offered(model):
    return {tool["function"]["name"]: tool["function"] for tool in model.requests[-1].body.get("tools", ())}


def paused(repo):
    run = start(repo)
    with pytest.raises(adw.Paused):
        adw.build(run)
    return run


def test_each_call_is_asked_about_and_none_runs_twice(repo, model):
    policy(repo, 'bash = "ask"')
    model.script["implement"] = COUNTED
    run = paused(repo)
    assert "echo first >> log" in run.request.text and not (run.worktree / "log").exists()
    decide(run, "approve")
    assert "echo second >> log" in paused(repo).request.text
    decide(run, "revise", "one line is enough")
    adw.build(start(repo))
    assert ((run.worktree / "log").read_text(), len(model.requests)) == ("first\n", 2)
    assert "one line is enough" in results(model)[1]


def test_rejecting_a_call_rejects_the_run(repo, model):
    policy(repo, 'bash = "ask"')
    model.script["implement"] = COUNTED
    decide(run := paused(repo), "reject", "no shell")
    for _ in range(2):
        with pytest.raises(adw.Rejected, match="no shell"):
            adw.build(start(repo))
    assert (run.state.status, len(model.requests), run.diff()) == ("rejected", 1, "")


def test_auto_passes_ask_on_record_and_never_deny(repo, model):
    policy(repo, 'write_file = "ask"\nbash = "deny"')
    model.script["implement"] = [[bash("touch made"), write("calc.py", FIXED)], change("calc.py")]
    adw.build(run := start(repo, approvals="auto"))
    assert "deny it" in results(model)[0] and "bash" not in offered(model) and not (run.worktree / "made").exists()
    assert [json.loads(path.read_text())["via"] for path in run.folder.glob("decisions/*")] == ["auto"]


def test_a_script_in_a_terminal_asks_in_mid_work(repo, model):
    policy(repo, 'bash = "ask"')
    model.script["implement"] = COUNTED
    code = f"import adwnb as adw; print(adw.build(adw.start({TASK!r})).changed_files)"
    with pexpect.spawn(sys.executable, ["-c", code], cwd=repo, encoding="utf-8", timeout=60) as child:
        for word in ("first", "second"):
            child.expect(f"echo {word} >> log")
            child.expect_exact("[a/c/r] ")
            child.sendline("a")
        child.expect_exact("['log']")


@pytest.mark.parametrize(("line", "said"), [('bsah = "deny"', "Did you mean bash"), ('bash = "no"', "'allow', 'ask'")])
def test_a_bad_policy_is_refused_and_can_be_mended(repo, model, line, said):
    policy(repo, line)
    with pytest.raises(adw.UsageError, match=said):
        start(repo)
    policy(repo, 'bash = "deny"')
    assert start(repo).session.config.tools == {"bash": "deny"}


def test_a_dry_run_shows_all_and_changes_nothing(repo, model):
    edit = call("edit_file", path="calc.py", old="a - b", new="a + b")
    model.script["implement"] = [[call("read_file", path="calc.py"), edit, bash("touch made")], change("calc.py")]
    done = cli(repo, "run", TASK, "--dry-run", "--approvals", "auto", "--json")
    state = json.loads(done.stdout)
    assert (done.returncode, state["status"]) == (1, "rejected")
    assert "edit_file calc.py, bash touch made" in state["reason"] and "-a - b\n+a + b" in done.stderr
    assert [request.command for request in model.requests] == ["classify_issue", "bug", "implement", "implement"]
    assert results(model)[0] == BUGGY and all("dry run" in text for text in results(model)[1:])
    assert adw.open(state["run_id"], repo).diff() == git(repo, "diff", "trunk", state["branch_name"]) == ""

    assert start(repo).id != state["run_id"] == start(repo, dry_run=True).id
    with pytest.raises(adw.UsageError, match="is a dry run"):
        start(repo, run_id=state["run_id"])
    with pytest.raises(adw.Rejected, match="dry run"):
        start(repo, dry_run=True, new=True).finish()


@adw.tool(modifies=False)
def price(item: str, currency: Literal["EUR", "USD"] = "EUR", json: bool = False) -> dict:
    """Look up the price of an item."""
    return {"price": {"tea": 3}[item], "currency": currency}


def test_own_functions_as_tools(repo, model):
    notes = []

    @adw.tool
    def note(text: str):
        """Leave a note."""
        notes.append(text)

    calls = [call("price", item="tea"), call("price", item="rum"), call("price", itme="x"), call("note", text="hi")]
    put(repo, {"commands/shop.md": "---\ntools: price, note\n---\nShop."})
    model.script["shop"] = model.script["spike"] = [calls, {"summary": "done"}]
    adw.command(run := start(repo, tools=[price, note]), "/shop")
    assert list(offered(model)) == ["price", "note"] and notes == ["hi"]
    schema = offered(model)["price"]["parameters"]
    assert (schema["required"], schema["properties"]["currency"]["enum"]) == (["item"], ["EUR", "USD"])
    assert results(model)[:2] == ['{"price": 3, "currency": "EUR"}', "Error: KeyError: 'rum'"]
    assert "item: Field required" in results(model)[2]

    adw.command(run, "/spike", "Look around")
    with pytest.raises(adw.Rejected, match="would have done: note hi"):
        adw.command(start(repo, tools=[price, note], dry_run=True), "/shop")
    assert notes == ["hi"] and "price" in results(model)[0]


def test_functions_that_cannot_be_tools(repo):
    def silent(a): ...

    def loose(*words):
        """Take anything."""

    def odd(socket: pexpect.spawn):
        """Take an object."""

    for function, said in [(silent, "docstring"), (loose, "by name"), (odd, "JSON"), (lambda: 1, "cannot be a tool")]:
        with pytest.raises(adw.UsageError, match=said):
            start(repo, tools=[function])
