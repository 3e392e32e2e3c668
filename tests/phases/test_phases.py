"""The loops and the evidence, through the public functions."""

import json

import pytest

import adwnb as adw
from adwnb.journal.decisions import Ballot
from adwnb.ui.displays import displaying
from adwnb.ui.plain import PlainDisplay
from tests.project import BUGGY, FIXED, TASK, change, events, git, put, write

APPROVED = {"summary": "fine", "approved": True}
BLOCKED = {"summary": "no", "approved": False, "findings": [{"severity": "blocking", "summary": "add a docstring"}]}


def edit(text, path="calc.py"):
    return [[write(path, text)], change(path)]


def count(model, command):
    return sum(request.command == command for request in model.requests)


def decide(run, choice, note=""):
    Ballot(run.folder, run.request.id).cast(choice, note, via="cli")


@pytest.fixture
def built(repo, model):
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.verify(run)
    return run


def test_the_last_fix_is_checked_and_goes_to_the_builders_conversation(repo, model):
    put(repo, {"adwnb.toml": "[limits]\nfix_rounds = 2\n"})
    model.script["implement"] = edit(BUGGY + "# 1\n")
    model.script["fix"] = edit(BUGGY + "# 2\n") + edit(FIXED)
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert adw.verify(run).passed
    assert model.requests[-1].messages[:2] == model.requests[0].messages
    assert "test_add" in json.dumps(model.requests[-1].messages)


def test_rework_after_review_is_checked_and_reviewed_again(built, model):
    model.script["review"] = [BLOCKED, APPROVED]
    model.script["fix"] = edit('"""Sums."""\n' + FIXED)
    review = adw.review(built)
    assert [evidence.tree for evidence in built.finish().proof] == [review.tree] * 2
    assert count(model, "review") == 2


def test_a_review_that_keeps_blocking_rejects(built, model):
    model.script["review"] = [BLOCKED]
    with pytest.raises(adw.Rejected, match="add a docstring"):
        adw.review(built)
    assert (count(model, "review"), count(model, "fix"), built.state.status) == (4, 3, "rejected")
    with pytest.raises(adw.Rejected, match="review does not hold"):
        adw.ship(built)


def test_an_inconsistent_review_is_corrected(built, model):
    model.script["review"] = [BLOCKED | {"approved": True}, APPROVED]
    assert adw.review(built).findings == []


def test_prose_by_document_leaves_the_review_standing_and_is_checked(built, model):
    adw.review(built)
    model.script["document"] = edit("# calc adds\n", "README.md")
    documented = adw.document(built)
    check, review = built.finish().proof
    assert (check.tree, count(model, "review")) == (documented.tree, 1)
    assert review.tree != documented.tree


def test_code_by_document_is_reviewed_again(built, model):
    adw.review(built)
    model.script["document"] = edit("x = 1\n", "docs/conf.py")
    adw.document(built)
    model.script["review"] = [BLOCKED]
    with pytest.raises(adw.Rejected):
        adw.ship(built)
    assert count(model, "fix") == 0


def test_finish_checks_a_hand_edit(built):
    put(built.worktree, {"calc.py": BUGGY + "#\n"})
    with pytest.raises(adw.Rejected, match="check does not hold"):
        built.finish()


def test_finish_checks_a_run_that_never_did(repo, model):
    model.script["implement"] = edit(BUGGY + "#\n")
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    with pytest.raises(adw.Rejected, match="1 test failed"):
        run.finish()


def test_an_approval_is_of_one_tree(built, model):
    model.script["fix"] = edit(FIXED + "# as asked\n")
    with pytest.raises(adw.Paused):
        adw.approve(built)
    decide(built, "revise", "add a comment")
    with pytest.raises(adw.Paused):
        adw.approve(built)
    request = built.request
    assert "+# as asked" in request.diff
    assert [(evidence.tree, evidence.holds) for evidence in request.evidence] == [(request.tree, True)]
    decide(built, "approve")
    assert adw.approve(built).tree == request.tree

    put(built.worktree, {"calc.py": FIXED + "# by hand\n"})
    with pytest.raises(adw.Paused):
        built.finish()
    assert "+# by hand" in built.request.diff
    decide(built, "approve")
    assert [evidence.kind for evidence in built.finish().proof] == ["check", "approval"]


def test_auto_approval_is_on_record(repo, model):
    run = adw.start(TASK, repo=repo, approvals="auto")
    plan = adw.plan(run, "bug")
    assert adw.approve(run, plan) == plan
    assert events(run, "approval_decided")[0]["decision"]["via"] == "auto"


def test_a_reproduction_must_fail(repo, model):
    put(repo, {"calc.py": FIXED})
    model.script["reproduce"] = [
        {"summary": "s"},
        [write("tests/test_new.py", "def test_x(): 1 / 0\n")],
        {"summary": "s"},
    ]
    adw.analyze(adw.start(TASK, repo=repo, with_changes=True), "reproduce")
    assert "no test shows the bug" in json.dumps(model.requests[-1].messages)


def test_findings_reach_the_planner_and_a_command_keeps_its_own_fields(repo, model):
    model.script["diagnose"] = [{"summary": "the sign is wrong"}]
    model.script["spike"] = [{"summary": "s", "verdict": "feasible"}]
    run = adw.start(TASK, repo=repo)
    adw.analyze(run, "diagnose")
    adw.plan(run, "bug")
    assert "the sign is wrong" in json.dumps(model.requests[-1].messages)
    assert adw.command(run, "/spike", "can we?").verdict == "feasible"


def test_finish_can_refuse(built):
    with pytest.raises(adw.Rejected, match="too slow"):
        built.finish(accepted=False, reason="too slow")
    assert (built.state.status, built.state.reason) == ("rejected", "too slow")


def test_an_edit_made_while_checks_run_is_the_persons(repo, model, monkeypatch):
    from adwnb.checks.bench import Bench

    run = adw.start(TASK, repo=repo)
    adw.build(run)
    lay_out = Bench.lay_out
    monkeypatch.setattr(Bench, "lay_out", lambda *args: (lay_out(*args), put(run.worktree, {"mine.txt": "x"})))
    adw.check(run)
    run.finish()
    assert [event["name"] for event in events(run, "phase_started")][:3] == ["build", "check", "hand_edit"]


def test_an_edit_of_the_plan_file_counts_at_any_prompt(repo, model):
    class Person(PlainDisplay):
        def ask(self, request, ballot):
            put(run.folder, {"plan.md": "My own plan\n"})
            ballot.cast("approve", via="widget")

    run = adw.start(TASK, repo=repo)
    plan = adw.plan(run)
    with displaying(Person(in_kernel=False)):
        assert adw.approve(run, plan).plan == "My own plan\n"


def test_an_agents_commit_message_closes_no_issue(repo, model):
    model.script["implement"][-1]["commit_message"] = "Mend add\n\nFixes #9, closes: o/r#3"
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert git(repo, "log", "-1", "--format=%b", run.state.branch_name) == "Fixes issue #9, closes issue o/r#3"
