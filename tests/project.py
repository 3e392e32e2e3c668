"""A small project with a bug, and a model's script that fixes it."""

import json
import subprocess
import sys
from pathlib import Path

from adwnb.testing import call

TASK = "add() subtracts"
BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
FIXED = BUGGY.replace("a - b", "a + b")
TESTS = (
    "from calc import add, double\n\n\n"
    "def test_add():\n    assert add(2, 3) == 5\n\n\n"
    "def test_double():\n    assert double(4) == 8\n"
)
FILES = {"calc.py": BUGGY, "tests/test_calc.py": TESTS, "README.md": "# calc\n"}
ADWNB = str(Path(sys.executable).with_name("adwnb"))


def change(*files, summary="Fix add"):
    return {"summary": summary, "changed_files": list(files)}


def write(path, content):
    return call("write_file", path=path, content=content)


def bash(command):
    return call("bash", command=command)


def honest_script():
    return {
        "classify_issue": [{"summary": "add is wrong", "issue_class": "bug"}],
        "bug": [{"summary": "Fix the operator", "plan": "1. Use `+` in `add`."}],
        "feature": [{"summary": "Fix the operator", "plan": "1. Use `+` in `add`."}],
        "implement": [[write("calc.py", FIXED)], change("calc.py") | {"commit_message": "Make add add"}],
        "fix": [change(summary="I see nothing to fix")],
        "review": [{"summary": "Right and minimal", "approved": True}],
        "document": [change(summary="No docs are affected")],
    }


def git(repo, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.run(
        ["git", *identity, *args], cwd=repo, check=True, capture_output=True, text=True
    ).stdout.strip()


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def commit(repo, files):
    put(repo, files)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Change the project")


def make_repo(folder, files=FILES):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-qb", "trunk")
    commit(folder, files)
    return folder


def cli(repo, *args, **options):
    command = [ADWNB, *map(str, args)]
    return subprocess.run(command, cwd=repo, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)


def events(run, kind):
    lines = (run.folder / "journal.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["type"] == kind]


def names(run):
    """The live outermost steps, oldest first."""
    run.session.journal.refresh()
    return [step.name for step in run.session.record.top]


def notebook(path, *cells):
    """A workflow with these cells after the usual first two."""
    import nbformat
    from nbformat.v4 import new_code_cell, new_notebook

    parameters = new_code_cell(
        'task = ""; repo = "."; run_id = None; approvals = "ask"', metadata={"tags": ["parameters"]}
    )
    arguments = f"task, repo=repo, run_id=run_id, workflow={path.stem!r}, approvals=approvals"
    start = f"import adwnb as adw\nrun = adw.start({arguments})"
    nbformat.write(new_notebook(cells=[parameters, *map(new_code_cell, [start, *cells])]), path)
    return path
