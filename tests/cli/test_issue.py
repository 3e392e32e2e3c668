import json

import pytest

from adwnb.headless.filing import file_issue
from adwnb.phases.issue import IssueDraft
from tests.project import cli, commit

DRAFT = {"title": "add() subtracts", "body": "`add(2, 3)` is -1.", "labels": ["bug"]}


@pytest.fixture(autouse=True)
def drafts(model):
    model.script["interpret_issue"] = [DRAFT, DRAFT | {"title": "Make add() add"}]


def test_the_revised_draft_is_filed_once_it_is_approved(repo, hub, model):
    run = file_issue("add is off", repo=repo)
    cli(repo, "revise", run.id, "Use the imperative")
    waiting = cli(repo, "issue", "add is off")
    assert (waiting.returncode, hub.issues) == (75, {})
    assert "Make add() add" in waiting.stdout
    cli(repo, "approve", run.id)
    assert cli(repo, "resume", run.id).returncode == 0
    commit(repo, {"new.txt": ""})
    assert json.loads(cli(repo, "issue", "add is off", "--json").stdout)["issue_number"] == 1
    (issue,) = hub.issues.values()
    assert (issue["title"], issue["labels"]) == ("Make add() add", [{"name": "bug"}])
    assert len(model.requests) == 2


def test_a_rejected_draft_is_not_filed(repo, hub):
    cli(repo, "reject", file_issue("add is off", repo=repo).id)
    assert file_issue("add is off", repo=repo).state.status == "rejected"
    assert not hub.issues


def test_a_lost_answer_files_one_issue(repo, hub):
    hub.fail_after_write("/issues")
    assert file_issue("add is off", repo=repo, approvals="auto").state.status == "accepted"
    assert len(hub.issues) == 1


@pytest.mark.parametrize(("labels", "meant"), [(None, []), ("bug, ui", ["bug", "ui"]), (["a", " a", ""], ["a"])])
def test_labels_are_taken_as_meant(labels, meant):
    assert IssueDraft.model_validate(DRAFT | {"labels": labels}).labels == meant
