import time

import pytest

import adwnb as adw
from adwnb.engine.publishing import issue_thread
from adwnb.schema.errors import Paused, Rejected
from tests.project import TASK, events


@pytest.fixture(autouse=True)
def issue(hub, remote, model):
    hub.add_issue(TASK)


def planned(repo, run_id="one"):
    run = adw.start("#1", repo=repo, run_id=run_id, baseline=False)
    adw.approve(run, adw.plan(run, adw.classify(run)))
    return run


def waits(repo, run_id="one"):
    with pytest.raises(Paused):
        planned(repo, run_id)


def test_only_a_fresh_command_from_a_writer_decides(repo, hub):
    hub.add_comment(1, "maintainer", "/adwnb approve")
    waits(repo)
    hub.add_comment(1, "stranger", "/adwnb approve")
    hub.add_comment(1, hub.login, "<!-- adwnb:other -->\n/adwnb approve")
    hub.add_comment(1, "maintainer", "/adwnb approve")["updated_at"] = "2099-01-01T00:00:00Z"
    quoted = "> /adwnb approve", "```\n/adwnb approve\n```", "    /adwnb approve", "Say /adwnb approve"
    for body in (*quoted, "/adwnb approved", "/adwnb approve?", "/adwnb revise"):
        hub.add_comment(1, "maintainer", body)
    hub.requests.clear()
    waits(repo)
    assert {request.verb for request in hub.requests} == {"GET"}
    hub.add_comment(1, "maintainer", "/adwnb reject\r\nNot now")
    hub.add_comment(1, "maintainer", "/adwnb approve")
    with pytest.raises(Rejected, match="Rejected by maintainer: Not now"):
        planned(repo)
    assert "**rejected**" in hub.comments[1][1]["body"]


def test_a_comment_decides_one_request(repo, hub):
    waits(repo)
    hub.add_comment(1, "maintainer", "/adwnb revise Add a test")
    hub.add_comment(1, "maintainer", "/adwnb approve")
    waits(repo)
    waits(repo)
    waits(repo, "two")
    comment = hub.add_comment(1, "maintainer", "/adwnb approve")
    waits(repo)
    (decided,) = events(planned(repo, "two"), "approval_decided")
    assert (decided["decision"]["by"], decided["decision"]["via"]) == ("maintainer", f"github comment {comment['id']}")
    hub.requests.clear()
    planned(repo, "two")
    assert hub.requests == []


def test_an_outage_fails_no_run_and_the_issue_catches_up(repo, hub, monkeypatch, capsys):
    run = adw.start("#1", repo=repo, run_id="one", baseline=False)
    with monkeypatch.context() as outage:
        outage.setattr(hub, "respond", lambda *request: (502, {}, {}))
        with pytest.raises(Paused):
            adw.approve(run, adw.plan(run, adw.classify(run)))
    assert capsys.readouterr().err.count("goes on without its issue") == 1
    waits(repo)
    progress, request = hub.comments[1]
    assert "**waiting**" in progress["body"]
    assert "/adwnb approve" in request["body"]


def test_a_waiting_prompt_hears_of_the_decision(repo, hub, monkeypatch):
    monkeypatch.setattr(issue_thread, "POLL_SECONDS", 0.02)

    def ask(display, request, ballot):
        hub.add_comment(1, "maintainer", "/adwnb approve")
        deadline = time.monotonic() + 10
        while not ballot.read() and time.monotonic() < deadline:
            time.sleep(0.02)

    monkeypatch.setattr("adwnb.ui.plain.PlainDisplay.ask", ask)
    assert len(events(planned(repo), "approval_decided")) == 1
