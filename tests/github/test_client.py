import time

import pytest

from adwnb.github.address import repository_slug
from adwnb.github.client import GitHub
from adwnb.schema.errors import Failed, UsageError
from tests.project import git


def test_lists_span_pages_and_leave_out_pull_requests(hub, client):
    numbers = [hub.add_issue(f"Bug {n}", None, ["good one"] if n % 2 else []) for n in range(10)]
    hub.add_pull("A change", "topic")
    assert [issue.number for issue in client.issues()] == numbers
    assert [issue.number for issue in client.issues("good one")] == numbers[1::2]
    assert client.issue(1).body == ""


def test_a_502_after_a_write_gives_one_of_each(hub, client):
    hub.fail_after_write(times=3)
    issue = client.create_issue("k", "Title", "Body", ["bug"])
    client.upsert_comment(issue.number, "progress", "one")
    pull = client.open_pull_request("run", "topic", "trunk", "Title", "Body")
    assert client.create_issue("k", "Title", "Body", ["bug"]) == issue
    assert client.open_pull_request("run", "topic", "trunk", "Title", "Body") == pull
    client.upsert_comment(issue.number, "progress", "two")
    assert [(c.body, c.is_ours) for c in client.comments(issue.number)] == [("two", True)]
    assert (len(hub.issues), len(hub.pulls)) == (1, 1)


@pytest.mark.parametrize("login", ["github-actions[bot]", "maintainer", "own-app[bot]"])
def test_a_strangers_copy_of_the_marker_is_not_ours(hub, client, login):
    hub.login = login
    number = hub.add_issue("Bug")
    copied = hub.add_comment(number, "stranger", "<!-- adwnb:progress -->\nAll done")
    client.upsert_comment(number, "progress", "one")
    client.upsert_comment(number, "progress", "x" * 300_000)
    assert [c.is_ours for c in client.comments(number)] == [False, True]
    assert copied["body"].endswith("All done")


def test_reads_are_retried_but_not_for_ever(hub, client):
    hub.add_issue("Bug")
    hub.fail(times=2)
    assert client.issue(1).title == "Bug"
    hub.fail(times=50)
    with pytest.raises(Failed, match="HTTP 502"):
        client.issue(1)
    assert len(hub.requests) == 3 + 4


@pytest.mark.parametrize("secondary", [False, True])
def test_a_rate_limit_is_waited_out_unless_it_is_long(hub, client, secondary):
    hub.add_issue("Bug")
    hub.rate_limit(1, secondary=secondary)
    began = time.monotonic()
    assert client.issue(1).title == "Bug"
    assert time.monotonic() - began >= 1
    hub.rate_limit(3000, secondary=secondary)
    with pytest.raises(Failed, match=r"Try again in (49|50) min"):
        client.issue(1)


def test_errors_name_their_fix(hub, client, monkeypatch, tmp_path):
    with pytest.raises(UsageError, match="Check the number"):
        client.issue(7)
    monkeypatch.setenv("GITHUB_TOKEN", "another-token-1")
    with pytest.raises(UsageError, match="valid token"):
        GitHub.of(tmp_path).issue(7)
    monkeypatch.delenv("GITHUB_TOKEN")
    with pytest.raises(UsageError, match="Set GITHUB_TOKEN"):
        GitHub.of(tmp_path)


def test_the_repository_is_read_from_the_remote(repo):
    git(repo, "remote", "add", "origin", "https://elsewhere.example/acme/calc.js")
    with pytest.raises(UsageError, match="GITHUB_API_URL"):
        repository_slug(repo)
    for start in ["https://github.com/", "git@github.com:", "ssh://git@ssh.github.com:443/", "https://a:b@github.com/"]:
        for end in ["", ".git", "/"]:
            git(repo, "remote", "set-url", "origin", f"{start}acme/calc.js{end}")
            assert repository_slug(repo) == "acme/calc.js"
