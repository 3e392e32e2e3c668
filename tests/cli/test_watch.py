"""From a labelled issue to a pull request, through the command line."""

import json
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

import psutil
import pytest

from tests.conftest import OUTER_ENV
from tests.project import ADWNB, TASK, cli, git, notebook

WATCH = "watch", "--label", "adwnb", "--once"


@pytest.fixture
def brief(tmp_path, remote):
    return "--workflow", notebook(tmp_path / "brief.ipynb", "adw.classify(run)", "run.finish()")


def watched(repo, *options):
    done = cli(repo, *WATCH, "--json", *options)
    assert done.returncode == 0, done.stderr + done.stdout
    return [(state["run_id"], state["status"]) for state in map(json.loads, done.stdout.splitlines())]


def test_a_labelled_issue_an_approving_comment_and_one_pull_request(repo, remote, hub, model, tmp_path):
    number = hub.add_issue(TASK, None, ["adwnb"])
    hub.add_issue("Not for adwnb")
    assert watched(repo) == [("issue-1", "waiting")]
    progress, request = hub.comments[number]
    assert "**waiting**" in progress["body"]
    assert "1. Use `+` in `add`." in request["body"]

    hub.add_comment(number, "stranger", "/adwnb approve")
    hub.requests.clear()
    assert watched(repo) == []
    assert {request.verb for request in hub.requests} == {"GET"}

    hub.add_comment(number, "maintainer", "/adwnb approve")
    git(tmp_path, "clone", "-q", remote, "next-job")
    shutil.copytree(repo / "runs", tmp_path / "next-job/runs")
    assert watched(tmp_path / "next-job") == [("issue-1", "accepted")]
    (pull,) = hub.pulls.values()
    assert "a + b" in git(remote, "show", f"{pull['head']['ref']}:calc.py")
    assert "**accepted**" in progress["body"]
    assert pull["html_url"] in progress["body"]
    assert len(hub.comments[number]) == 4

    calls = len(model.requests)
    shutil.rmtree(tmp_path / "next-job/runs")
    assert watched(tmp_path / "next-job") == []
    assert len(model.requests) == calls


def test_two_watchers_make_one_run(repo, hub, model, brief):
    hub.add_issue(TASK, labels=["adwnb"])
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: watched(repo, *brief), range(2))
    assert first + second == [("issue-1", "accepted")]
    assert len(model.requests) == len(hub.comments[1]) == 1


@pytest.mark.slow
def test_a_killed_watchers_run_is_resumed_and_a_bad_run_stops_no_other(repo, hub, model, brief):
    hub.add_issue(TASK, labels=["adwnb"])
    asked, killed, answer = threading.Event(), threading.Event(), model.script["classify_issue"][0]
    model.script["classify_issue"] = [lambda request: (asked.set(), killed.wait(60), answer)[-1]]
    with subprocess.Popen([ADWNB, *WATCH, *brief], cwd=repo) as watcher:
        assert asked.wait(60)
        for process in [psutil.Process(watcher.pid), *psutil.Process(watcher.pid).children(recursive=True)]:
            process.kill()
    killed.set()
    assert watched(repo, *brief) == [("issue-1", "accepted")]

    with (repo / "runs/issue-1/journal.jsonl").open("a") as journal:
        journal.write("damage\n")
    hub.add_issue("Another", labels=["adwnb"])
    done = cli(repo, *WATCH, *brief)
    assert done.returncode == 2
    assert "Issue #1" in done.stderr
    assert "Run issue-2: accepted" in done.stdout


@pytest.mark.slow
def test_ctrl_c_ends_the_watcher_and_not_just_its_run(repo, hub, model, brief):
    hub.add_issue(TASK, labels=["adwnb"])
    asked, over = threading.Event(), threading.Event()
    model.script["classify_issue"] = [lambda request: (asked.set(), over.wait(60), "")[-1]]
    with subprocess.Popen([ADWNB, "watch", "--label", "adwnb", *brief], cwd=repo) as watcher:
        try:
            assert asked.wait(60)
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(15) == 130
        finally:
            over.set()
            watcher.kill()


@pytest.mark.slow
def test_an_outage_is_one_line_and_exit_3(repo, hub):
    hub.fail(times=100)
    done = cli(repo, *WATCH)
    assert done.returncode == 3
    assert "does not answer" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture
def emulated(tmp_path, monkeypatch):
    """A function that calls the API of npm's `emulate`, for the repository acme/calc."""
    if not shutil.which("npm") or int(subprocess.getoutput("node --version")[1:].partition(".")[0]) < 24:
        pytest.skip("needs Node 24")
    install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", tmp_path / "npm", "emulate@0.12.2"]
    subprocess.run(install, env=OUTER_ENV, check=True)
    token = "dummy-token-0123"
    github = {"users": [{"login": "acme"}], "repos": [{"owner": "acme", "name": "calc", "auto_init": True}]}
    seed = {"tokens": {token: {"login": "acme", "scopes": ["repo", "user"]}}, "github": github}
    (tmp_path / "seed.json").write_text(json.dumps(seed))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    for name, value in {"GITHUB_API_URL": url, "GITHUB_TOKEN": token, "GITHUB_REPOSITORY": "acme/calc"}.items():
        monkeypatch.setenv(name, value)

    def api(path, **body):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = Request(f"{url}/repos/acme/calc{path}", json.dumps(body).encode() if body else None, headers)
        with urlopen(request) as response:
            return json.load(response)

    options = "--service", "github", "--port", str(port), "--base-url", url, "--seed", "seed.json"
    with subprocess.Popen([tmp_path / "npm/node_modules/.bin/emulate", "start", *options], cwd=tmp_path) as server:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield api
        finally:
            server.kill()


@pytest.mark.slow
def test_the_same_story_against_emulate(repo, remote, emulated, model):
    git(repo, "branch", "-m", "main")
    git(repo, "push", "-q", "origin", "main")
    number = emulated("/issues", title=TASK, labels=["adwnb"])["number"]
    assert watched(repo) == [(f"issue-{number}", "waiting")]
    assert watched(repo) == emulated("/pulls") == []
    emulated(f"/issues/{number}/comments", body="/adwnb approve")
    assert watched(repo) == [(f"issue-{number}", "accepted")]
    assert watched(repo) == []
    (pull,) = emulated("/pulls?state=all")
    assert "a + b" in git(remote, "show", f"{pull['head']['ref']}:calc.py")
    progress, _, _ = emulated(f"/issues/{number}/comments")
    assert pull["html_url"] in progress["body"]
