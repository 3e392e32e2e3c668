import pytest

from adwnb.github import transport
from adwnb.github.client import GitHub
from adwnb.testing.github import FakeGitHub
from tests.project import git


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(transport, "PAUSES", (0, 0, 0))
    with FakeGitHub() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def client(hub, tmp_path):
    return GitHub.of(tmp_path)


@pytest.fixture
def remote(repo, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", str(repo), "remote.git")
    git(repo, "remote", "add", "origin", str(tmp_path / "remote.git"))
    return tmp_path / "remote.git"
