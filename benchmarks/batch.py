"""CPU per run of `adwnb batch`, against calling `papermill` once per task on the same notebook.

Both take the bundled sdlc notebook to acceptance, with an instant scripted model and a check that is one `grep`.
All descendants count, orphans too, and so does the batch's start-up. The model's server does not. Linux only.

    python benchmarks/batch.py [TASKS]
"""

import ctypes
import json
import os
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.schema.bundled import NOTEBOOKS
from adwnb.testing import ScriptedModel, call

BIN = Path(sys.executable).parent
PR_SET_CHILD_SUBREAPER = 36
PAPERMILL_RUNS = 3
FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "adwnb.toml": "[checks]\ndefault = [\"grep -q 'a + b' calc.py\"]\n",
}
SCRIPT = {
    "classify_issue": [{"summary": "add is wrong", "issue_class": "bug"}],
    "bug": [{"summary": "Fix the operator", "plan": "1. Use `+` in `add`."}],
    "implement": [
        [call("write_file", path="calc.py", content="def add(a, b):\n    return a + b\n")],
        {"summary": "Fix add", "changed_files": ["calc.py"]},
    ],
    "review": [{"summary": "Right", "approved": True}],
    "document": [{"summary": "No docs are affected", "changed_files": []}],
}


def make_repo(folder: Path, files: dict[str, str] = FILES) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"]):
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *args], cwd=folder, check=True)
    return folder


def cpu_per_run(commands: list[list[str]], repo: Path, env: dict[str, str], runs: int) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for command in commands:
        subprocess.run(command, cwd=repo, env=env, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    statuses = [json.loads(path.read_text())["status"] for path in repo.glob("runs/*/state.json")]
    assert statuses == ["accepted"] * runs, statuses
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / runs


def main(count: int) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    tasks = [f"fix add {number}" for number in range(count)]
    with TemporaryDirectory() as name, ScriptedModel(**SCRIPT) as model:
        scratch = Path(name)
        (scratch / "home").mkdir()
        env = {"HOME": f"{scratch}/home", "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **model.env}
        (scratch / "tasks.csv").write_text("\n".join(["task", *tasks]))
        together = [str(BIN / "adwnb"), "batch", f"{scratch}/tasks.csv", "--approvals", "auto", "--budget", "1000"]
        batch = cpu_per_run([together], make_repo(scratch / "batch"), env, count)
        one = [str(BIN / "papermill"), str(NOTEBOOKS / "sdlc.ipynb"), f"{scratch}/out.ipynb", "-p", "approvals", "auto"]
        each = [[*one, "-p", "task", task] for task in tasks[:PAPERMILL_RUNS]]
        alone = cpu_per_run(each, make_repo(scratch / "alone"), env, len(each))
    print(
        f"papermill {alone:.2f} s per run ({len(each)} runs), batch {batch:.2f} s ({count} runs): {batch / alone:.2f}"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
