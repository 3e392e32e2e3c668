"""Every run resumes to the same tree, and asks for no stored reply again. `crashing.py` has the assertions."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def strike(how, times, folder, prefix=()):
    command = [*prefix, sys.executable, "-m", "tests.engine.crashing", how, str(times), folder]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout == f"{times} runs struck and resumed\n", done.stderr


@pytest.mark.parametrize("times", [5, pytest.param(100, marks=[pytest.mark.slow, pytest.mark.timeout(1200)])])
def test_kill_9_at_random_moments(tmp_path, times):
    strike("kill", times, tmp_path)


@pytest.mark.slow
def test_a_disk_that_fills_at_random_moments(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        pytest.skip("This machine lets no user mount a tmpfs")
    strike("fill", 15, tmp_path, OWN_MOUNTS)
