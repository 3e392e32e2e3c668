import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from adwnb.github import transport
from adwnb.testing import ScriptedModel
from adwnb.testing.github import FakeGitHub
from tests.project import git, honest_script, make_repo

# A shell that starts pytest in the background has it ignore Ctrl-C, and child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# For the few tests that install a package or download the embedded model.
OUTER_ENV = dict(os.environ)
KEPT = ("PATH", "LANG", "CI", "TERM", "RUSTUP_HOME", "ADWNB_TEST_", "PYTEST_")


@pytest.fixture(autouse=True)
def clean_environment(tmp_path_factory, monkeypatch):
    """No test sees a key, a login or a git identity of this machine."""
    for name in [name for name in os.environ if not name.startswith(KEPT)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "calc")


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel(**honest_script()) as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture
def embedded_model(clean_environment, monkeypatch):
    """The machine's own copy of the embedded model, so that it is downloaded once and not for each test."""
    monkeypatch.setenv("XDG_CACHE_HOME", OUTER_ENV.get("XDG_CACHE_HOME", f"{OUTER_ENV.get('HOME', '')}/.cache"))
    for name in OUTER_ENV:
        if name.startswith(("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_")):
            monkeypatch.setenv(name, OUTER_ENV[name])


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(transport, "PAUSES", (0, 0, 0))
    with FakeGitHub() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def remote(repo, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", str(repo), "remote.git")
    git(repo, "remote", "add", "origin", str(tmp_path / "remote.git"))
    return tmp_path / "remote.git"
