import base64
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import adwnb as adw
from adwnb.github.remote import Remote
from adwnb.schema.errors import Failed
from tests.project import TASK, change, commit, git, write

TOKEN = "dummy-push-token-1"


@pytest.fixture
def server(remote):
    """git's own HTTP backend, behind the token."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (
                self.headers["Authorization"]
                != "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
            ):
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = {"GIT_PROJECT_ROOT": str(remote.parent), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "token"}
            env |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
            env |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "PATH": os.environ["PATH"]}
            done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_the_token_goes_to_githubs_host_alone_and_is_kept_nowhere(repo, remote, server, hub, tmp_path, monkeypatch):
    git(repo, "remote", "set-url", "origin", f"{server}/remote.git")
    git(repo, "config", "credential.helper", f"store --file {tmp_path / 'stored'}")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    head = git(repo, "rev-parse", "HEAD")
    with pytest.raises(Failed, match="could not read Username"):
        Remote(repo).push(head, "topic", None)
    monkeypatch.setenv("GITHUB_API_URL", f"{server}/api/v3")
    Remote(repo).push(head, "topic", None)
    assert Remote(repo).branches() == {"trunk": head, "topic": head}
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_large_files_are_pushed_with_their_pointers(repo, remote, hub, model):
    git(repo, "lfs", "install", "--local", "--skip-repo")
    git(repo, "remote", "set-url", "origin", remote.as_uri())
    commit(repo, {".gitattributes": "*.bin filter=lfs -text\n"})
    git(repo, "push", "-q", "origin", "trunk")
    model.script["implement"] = [[*model.script["implement"][0], write("a.bin", "large")], change("calc.py", "a.bin")]
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.ship(run, pull_request=True)
    assert [path.read_text() for path in (remote / "lfs/objects").rglob("*") if path.is_file()] == ["large"]
