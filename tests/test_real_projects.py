"""Published projects, each with a bug put in, through `adwnb run` with no configuration."""

import json
import subprocess
import sys
import tarfile

import pytest

from adwnb.testing import ScriptedModel, call
from tests.conftest import OUTER_ENV
from tests.project import change, cli, git, honest_script, make_repo

pytestmark = pytest.mark.slow


def outside(folder, *argv):
    """With the machine's own registry settings."""
    done = subprocess.run(argv, cwd=folder, env=OUTER_ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def with_bug(folder, path, right, wrong):
    with tarfile.open(next(folder.glob("*gz"))) as archive:
        archive.extractall(folder / "unpacked", filter="data")
    (repo,) = (folder / "unpacked").iterdir()
    source = (repo / path).read_text()
    assert source.count(right) == 1
    (repo / path).write_text(source.replace(right, wrong))
    return make_repo(repo, {})


def assert_accepted(repo, monkeypatch, path, right, wrong):
    fix = [[call("edit_file", path=path, old=wrong, new=right)], change(path)]
    with ScriptedModel(**honest_script() | {"implement": fix}) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        done = cli(repo, "run", "Fix the failing tests", "--approvals", "auto", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "On the base commit" in done.stderr and "Sandbox: " in done.stderr
    assert git(repo, "diff", "--name-only", "HEAD", json.loads(done.stdout)["branch_name"]) == path


@pytest.mark.parametrize(
    ("pin", "bug"),
    [
        ("inflection==0.5.1", ("inflection/__init__.py", "word.replace('_', '-')", "word.replace('_', '+')")),
        ("toolz==1.0.0", ("toolz/itertoolz.py", "islice(seq, 0, None, n)", "islice(seq, 1, None, n)")),
        ("cachetools==5.5.2", ("src/cachetools/keys.py", "return hashkey(*args, **kwargs)", "return hashkey(self)")),
    ],
)
def test_a_source_distribution(tmp_path, monkeypatch, pin, bug):
    outside(tmp_path, sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", pin.split("=")[0], pin)
    repo = with_bug(tmp_path, *bug)
    if bug[0].startswith("src/"):
        outside(repo, sys.executable, "-m", "venv", ".venv")
        outside(repo, ".venv/bin/pip", "install", "pytest", "--editable", ".")
    assert_accepted(repo, monkeypatch, *bug)


def test_an_npm_package(tmp_path, monkeypatch):
    outside(tmp_path, "npm", "pack", "balanced-match@0.2.0")
    bug = "index.js", "str.slice(m.end + b.length)", "str.slice(m.end)"
    repo = with_bug(tmp_path, *bug)
    outside(repo, "npm", "install", "--no-package-lock", "--ignore-scripts")
    assert_accepted(repo, monkeypatch, *bug)
