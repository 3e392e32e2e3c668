"""The rules of docs/rerunning.md. A new handle from `start` is a restart; `cell` is a cell in JupyterLab."""

import os
import re
import subprocess
import sys
from unittest.mock import patch

import pytest
from jupyter_client.manager import start_new_kernel
from pydantic import BaseModel

import adwnb as adw
from adwnb.ui.plain import PlainDisplay
from tests import project
from tests.engine.cells import INTERRUPT, WORK, cell, cheap_repo, decide, files, journal, put, start
from tests.project import FIXED, TASK, change, commit, git, names


@pytest.fixture
def repo(tmp_path, model):
    WORK.clear()
    return cheap_repo(tmp_path / "calc")


def asked(model):
    return [request.command for request in model.requests]


def run_all(repo, *cells, ids=False):
    """A cell is "check", "review", or a file to write with an optional "=text"."""
    run = start(repo)
    for text in [*cells, "finish"]:
        with cell(text.partition("=")[0]) if ids else patch.dict({}):
            phases = {"check": adw.check, "review": adw.review, "finish": type(run).finish}
            phases[text](run) if text in phases else put(run, *text.split("="))
    return run


def assert_settled(run, *cells, **options):
    before = journal(run), files(run)
    run_all(run.repo, *cells, **options)
    assert (journal(run), files(run)) == before
    assert run.state.status == "accepted"


def test_an_unchanged_notebook_replays_also_after_an_upgrade(repo, model, monkeypatch):
    model.script["classify_issue"] = [{"summary": "No check is red", "issue_class": "feature"}]

    def notebook():
        run = start(repo, approvals="auto")
        plan = adw.approve(run, adw.plan(run, adw.classify(run)))
        return run, [plan, adw.build(run, plan), adw.verify(run), adw.review(run, plan), adw.ship(run), run.finish()]

    run, first = notebook()
    before = journal(run), asked(model)
    monkeypatch.setattr("adwnb.agents.commands.split_front_matter", lambda *_: ({}, "A new release's prompt"))
    assert notebook()[1] == first
    assert (journal(run), asked(model)) == before
    assert all(result.tree for result in first)


@pytest.mark.parametrize("ids", [False, True])
def test_changed_arguments_rewind_and_keep_a_hand_edit(repo, capsys, ids):
    run = run_all(repo, "a", "b", "c", ids=ids)
    (run.worktree / "mine").write_text("by hand")
    run_all(repo, "a", "b=2", ids=ids)
    assert files(run) == {"a": "1", "b": "2"}
    ref = re.search(r"hand edits are kept in (\S+)\.", capsys.readouterr().err)[1]
    assert git(repo, "show", f"{ref}:mine") == "by hand"


def test_redo_rewinds_the_shipped_branch(repo):
    run = start(repo)
    put(run, "a"), put(run, "b"), adw.ship(run)
    put(start(repo), "a", redo=True)
    assert WORK == ["a", "b", "a"]
    assert git(repo, "diff", "--name-only", "trunk", run.state.branch_name) == "a"


def test_a_changed_function_rewinds_and_a_changed_closure_does_not(repo):
    seen = []

    @adw.phase(kind="code", owner="test", description="Count the calls")
    def count(ph):
        seen.append(1)

    count(start(repo)), count(start(repo))

    @adw.phase(kind="code", owner="test", description="Count the calls")
    def count(ph):
        seen.append(2)

    count(start(repo))
    assert seen == [1, 2]


def test_a_changed_command_file_rewinds(repo, model):
    model.script["scout"] = [{"summary": "Found"}]
    commit(repo, {".claude/commands/scout.md": "Look"})
    adw.command(start(repo), "/scout"), adw.command(start(repo), "/scout")
    project.put(repo, {".claude/commands/scout.md": "Look harder"})
    adw.command(run := start(repo), "/scout")
    assert (asked(model), names(run)) == (["scout", "scout"], ["command"])


class Plan(BaseModel):
    """Named like a class of adwnb's."""

    lines: list[int]


def test_results_come_back_equal(repo):
    values = [None, [1, "é"], Plan(lines=[1]), [Plan(lines=[2])], {"best": Plan(lines=[])}]

    @adw.phase(kind="code", owner="test", description="Return a value")
    def give(ph, index):
        WORK.append(index)
        return values[index]

    for run in start(repo), start(repo):
        assert [give(run, index) for index in range(5)] == values
    assert len(WORK) == 5


def test_a_loop_or_another_cell_adds_steps(repo):
    run = start(repo)
    for cell_id, times in ("loop", 2), ("loop", 2), ("other", 1):
        with cell(cell_id):
            for _ in range(times):
                adw.check(run)
    assert names(run) == ["check", "check_2", "check_3"]


@pytest.mark.parametrize(
    ("before", "after"),
    [("a b", "a x b"), ("a check", "check a check"), ("review a check", "a check"), ("a", "x a")],
)
def test_inserted_and_deleted_cells_repeat_nothing(repo, before, after):
    run_all(repo, *before.split())
    assert_settled(run_all(repo, *after.split()), *after.split())
    assert len(WORK) == len(set(WORK))


@pytest.mark.parametrize("cells", ["a x=2 b", "a x b=2", "x=2 a b"])
def test_a_change_near_an_inserted_cell_gives_the_notebooks_tree(repo, cells):
    run_all(repo, "a", "b")
    run_all(repo, *cells.replace("=2", "").split())
    run = run_all(repo, *cells.split())
    assert files(run) == {text[0]: text[2:] or "1" for text in cells.split()}
    assert sorted(names(run)).count("x") == 1 and "x_2" not in names(run)
    assert_settled(run, *cells.split())


@pytest.mark.parametrize(("left", "gone"), [("a c", "b"), ("a b", "c"), ("b c", "a")])
def test_a_deleted_cell_that_wrote_stops_the_run_until_it_is_rewound(repo, left, gone):
    run = run_all(repo, "a", "b", "c")
    with pytest.raises(adw.UsageError, match=f"{gone} changed the tree.*no longer called"):
        run_all(repo, *left.split())
    run.rewind(gone)
    assert sorted(files(run_all(repo, *left.split()))) == left.split()


def test_a_hand_edit_renews_the_last_check_and_a_rewind_goes_behind_it(repo):
    run = run_all(repo, "a", "check", "b", ids=True)
    (run.worktree / "broken").touch()
    with cell("check"):
        assert not adw.check(run).passed
    assert names(run)[-2:] == ["hand_edit", "check_3"]
    assert_settled(run_all(repo, "a", "check", "b=2"), "a", "check", "b=2")


def test_an_edit_that_finish_has_reviewed_is_not_reviewed_again(repo, model):
    run = run_all(repo, "a", "check", "review", ids=True)
    (run.worktree / "mine").touch()
    with cell("finish"):
        run.finish()
    assert_settled(run, "a", "check", "review", ids=True)
    assert asked(model) == ["review", "review"]


@pytest.mark.parametrize("reopen", [lambda run: adw.open(run.id, run.repo), lambda run: start(run.repo)])
def test_a_jump_acts_on_the_present_tree(repo, reopen):
    run = start(repo)
    put(run, "a"), adw.check(run), put(run, "broken")
    assert not adw.check(reopen(run)).passed
    (run.worktree / "broken").unlink()
    later = reopen(run)
    adw.review(later), later.finish()
    assert (files(run), run.state.status) == ({"a": "1"}, "accepted")


def test_an_interrupted_phase_blocks_finish_and_continues(repo):
    run = start(repo)
    INTERRUPT.add("a")
    with pytest.raises(KeyboardInterrupt):
        put(run, "a")
    with pytest.raises(adw.UsageError, match="cut short"):
        run.finish()
    assert (names(run_all(repo, "a")), WORK) == (["a", "finish"], ["a"])


@pytest.mark.parametrize("phase", ["verify", "review"])
def test_an_interrupt_in_a_nested_fix_repeats_no_model_call(repo, model, phase):
    finding = {"file": "broken", "line": 1, "severity": "blocking", "summary": "Remove it"}
    model.script["review"] = [{"summary": "No", "approved": False, "findings": [finding]}, *model.script["review"]]
    model.script["fix"] = [[project.bash("rm broken")], change("broken")]
    put(run := start(repo), "broken")
    with (
        patch("adwnb.engine.calls.host.CallHost.record_tool", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        getattr(adw, phase)(run)
    put(run := start(repo), "broken")
    assert getattr(adw, phase)(run).passed
    assert (asked(model).count("fix"), names(run)) == (2, ["broken", phase])


def test_approve_replays_for_the_plan_given_and_the_plan_returned(repo, model):
    model.script["bug"] = [{"summary": "Plan", "plan": "First"}, {"summary": "Plan", "plan": "Second"}]
    plan = adw.plan(run := start(repo), "bug")
    for choice in "revise", "approve":
        with cell("approve"), pytest.raises(adw.Paused):
            adw.approve(run, plan)
        decide(run, choice, "Shorter")
    for _ in range(2):
        with cell("approve"):
            plan = adw.approve(run, plan)
    again = start(repo)
    assert adw.approve(again, adw.plan(again, "bug")) == plan
    assert (plan.plan, asked(model), names(run)) == ("Second", ["bug", "bug"], ["plan", "approve"])


def test_a_revised_diff_is_asked_about_once(repo, model):
    model.script["fix"] = [[project.write("calc.py", FIXED)], change("calc.py")]
    put(run := start(repo), "a")
    for choice in "revise", "approve":
        with pytest.raises(adw.Paused):
            adw.approve(run)
        decide(run, choice, "Fix add too")
    assert adw.approve(run).passed


def test_a_hand_edit_while_waiting_asks_again_about_the_new_tree(repo):
    put(run := start(repo), "a")
    trees = []

    def person(self, request, ballot):
        trees.append(request.tree)
        (run.worktree / "mine").touch()
        ballot.cast("approve", via="widget")

    with patch.object(PlainDisplay, "ask", person), cell("approve"):
        approval = adw.approve(run)
    assert len(trees) == 2 and approval.tree == trees[1] != trees[0]
    assert names(run) == ["a", "approve", "hand_edit"]


def test_the_lock_is_free_while_waiting_and_the_waiter_replays(repo):
    put(run := start(repo), "a")

    def elsewhere(self, request, ballot):
        ballot.cast("approve", via="cli")
        adw.approve(adw.open(run.id, repo))

    with patch.object(PlainDisplay, "ask", elsewhere):
        assert adw.approve(run).passed
    assert names(run) == ["a", "approve"]


def test_a_hand_edit_reopens_a_machines_rejection(repo, model):
    def notebook():
        put(run := start(repo), "broken")
        return adw.verify(run)

    outcomes = []
    for _ in range(2):
        with pytest.raises(adw.Rejected) as rejection:
            notebook()
        outcomes.append((str(rejection.value), asked(model)))
    assert outcomes[0] == outcomes[1]
    (start(repo).worktree / "broken").unlink()
    assert notebook().passed


def test_only_redo_reopens_a_persons_rejection(repo):
    def notebook(text="1", **options):
        put(run := start(repo), "a", text)
        adw.approve(run, **options)

    with pytest.raises(adw.Paused):
        notebook()
    decide(run := start(repo), "reject", "Not this")
    with pytest.raises(adw.Rejected):
        notebook()
    (run.worktree / "mine").touch()
    for options in {}, {"text": "2"}, {"prompt": "Now?"}:
        with pytest.raises(adw.Rejected, match="Not this"):
            notebook(**options)
    with pytest.raises(adw.Paused):
        notebook(redo=True)


def test_two_processes_share_one_build(repo, model):
    model.script["implement"] = [[project.bash("sleep 1"), project.write("calc.py", FIXED)], change("calc.py")]
    code = f"import adwnb as adw; print(adw.build(adw.start({TASK!r})).tree)"
    both = [subprocess.Popen([sys.executable, "-c", code], cwd=repo, stdout=subprocess.PIPE) for _ in range(2)]
    trees = [process.communicate(timeout=90)[0] for process in both]
    assert trees[0] == trees[1] != b""
    assert asked(model) == ["implement", "implement"]


def test_a_killed_build_goes_on_and_owns_what_it_wrote(repo, model):
    def kill(request):
        process.kill()
        return change("calc.py")

    model.script["implement"] = [[project.write("calc.py", FIXED)], kill]
    code = f"import adwnb as adw; adw.build(adw.start({TASK!r}))"
    process = subprocess.Popen([sys.executable, "-c", code], cwd=repo)
    assert process.wait(timeout=90) < 0
    adw.build(run := start(repo))
    assert (names(run), len(asked(model))) == (["build"], 3)
    assert git(repo, "diff", "--name-only", "trunk", run.state.branch_name) == "calc.py"


def test_a_cell_inserted_in_a_live_kernel_survives_a_restart(repo):
    run = run_all(repo, "a", "b", ids=True)
    with cell("x"):
        put(run, "x")
    run_all(repo, "a", "x", "b", ids=True), run_all(repo, "a", "x", "b")
    assert WORK == ["a", "b", "x"]
    with pytest.raises(adw.UsageError, match="undid x"):
        run_all(repo, "a", "x", "b=2", ids=True)
    assert files(run_all(repo, "a", "x", "b=2", ids=True)) == {"a": "1", "x": "1", "b": "2"}


def test_a_changed_cell_in_an_opened_run_is_appended_once(repo):
    run = run_all(repo, "a", "b", ids=True)
    for _ in range(2):
        with cell("a"):
            put(adw.open(run.id, repo), "a", "2")
    assert (files(run), WORK) == ({"a": "2", "b": "1"}, ["a", "b", "a"])


def test_a_real_kernel_knows_its_cells(repo):
    manager, client = start_new_kernel(cwd=str(repo), env=dict(os.environ))

    def execute(cell_id, code):
        content = {"code": code, "silent": False, "allow_stdin": True}
        client.shell_channel.send(client.session.msg("execute_request", content, metadata={"cellId": cell_id}))
        while (reply := client.get_shell_msg(timeout=60))["msg_type"] != "execute_reply":
            pass
        assert reply["content"]["status"] == "ok", reply["content"]

    source = (
        "@adw.phase(kind='code', owner='me', description='Add a line')\ndef add(ph, x): ph.shell(f'echo {x} >> log')"
    )
    try:
        execute("start", f"import adwnb as adw\nrun = adw.start({TASK!r})\n{source}")
        for cell_id, number in ("a", 1), ("a", 1), ("b", 1), ("c", 3), ("b", 2):
            execute(cell_id, f"add(run, {number})")
        execute("function", source)
        execute("a", "add(run, 1)")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert files(start(repo)) == {"log": "1\n2\n"}
