"""adwnb as other people get it. Its dependencies are borrowed from this environment, so nothing is downloaded."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.project import TASK, git, make_repo

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(source, tmp_path, repo, model):
    clone = tmp_path / "clone"
    for name in git(ROOT, "ls-files", "adwnb", "notebooks", "commands", "pyproject.toml", "README.md").splitlines():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    make_repo(clone, {})
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", clone)
    package = next((tmp_path / "dist").glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"

    venv = tmp_path / "venv"
    python = venv / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(python, "-m", "pip", "install", *options, package)
    shutil.rmtree(clone)

    assert run(python, "-c", "import adwnb; print(adwnb.__file__)", cwd=repo).startswith(str(venv))
    assert list(venv.glob("lib/*/site-packages/adwnb/py.typed"))
    assert "accepted" in run(venv / "bin" / "adwnb", "run", TASK, "--approvals", "auto", cwd=repo)
