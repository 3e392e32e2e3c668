"""The example notebooks run as they ship."""

import subprocess
import sys

import pytest

import adwnb as adw
from adwnb.schema.bundled import NOTEBOOKS
from adwnb.testing import call
from tests.project import change


@pytest.mark.parametrize("name", ["tour", "custom_phases", "attempts"])
def test_an_example_ends_accepted(name, model, tmp_path):
    fix = call("edit_file", path="pagination.py", old="total // per_page", new="-(-total // per_page)")
    model.script["implement"] = [[fix], change("pagination.py")]
    model.script["analyze"] = [{"summary": "s", "files": ["pages.py"]}, {"summary": "s", "files": ["pagination.py"]}]
    model.script["ask"] = ["It rounds up."]
    command = [sys.executable, "-m", "papermill", NOTEBOOKS / f"{name}.ipynb", "out.ipynb", "-p", "approvals", "auto"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    task, repo = adw.example_task()
    assert adw.start(task, repo=repo, workflow=name).state.status == "accepted"
