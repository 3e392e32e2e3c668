"""How long a person waits: for a whole run, for small things, and for each phase in a large repository.

The model is instant and the check is one `grep`, so all the time is adwnb's own. Times are wall-clock medians.

    python benchmarks/latency.py [small] [large]
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nbformat
from batch import BIN, FILES, SCRIPT, make_repo
from jupyter_client.blocking import BlockingKernelClient

import adwnb as adw
from adwnb.headless.kernel import running_kernel
from adwnb.testing import ScriptedModel

REPEATS = 5
MANY_FILES = 50_000
TASK = "fix add"


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def program(repo: Path, name: str, *arguments: str) -> Callable[[], object]:
    argv = [str(BIN / name), *arguments]
    return partial(subprocess.run, argv, cwd=repo, check=True, capture_output=True, stdin=subprocess.DEVNULL)


def small(scratch: Path) -> None:
    repo = make_repo(scratch / "small")
    empty = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell() for _ in range(10)])
    nbformat.write(empty, scratch / "empty.ipynb")
    options = ["-k", "python3", "-l", "python"]
    programs = {
        "adwnb run": program(repo, "adwnb", "run", TASK, "--new", "--approvals", "auto"),
        "papermill, ten empty cells": program(scratch, "papermill", "empty.ipynb", "out.ipynb", *options),
        "adwnb status": program(repo, "adwnb", "status"),
        "import adwnb": program(scratch, "python", "-c", "import adwnb"),
        "import adwnb, and a first use": program(scratch, "python", "-c", "import adwnb; adwnb.start"),
    }
    rounds = [{name: seconds(action) for name, action in programs.items()} for _ in range(REPEATS)]
    for name in programs:
        print(f"{name}: {median(each[name] for each in rounds):.3f} s")
    journal = next(repo.glob("runs/*/journal.jsonl"))
    kinds = [json.loads(line)["type"] for line in journal.read_text().splitlines()]
    print(f"Conversations: {kinds.count('call_started')}")
    print(f"Checks: {kinds.count('base_checked')} on the base, {kinds.count('checks_ran')} on the change")
    print(f"A finished cell again: {cell_again(repo) * 1000:.1f} ms")


@contextmanager
def cells(repo: Path) -> Iterator[Callable[[str], None]]:
    """Runs code in a real kernel as JupyterLab would, from the request to the last output."""
    with running_kernel(repo, {}, repo.with_name("kernel.log")) as kernel:
        client = BlockingKernelClient(connection_file=kernel.connection_file)
        client.load_connection_file()
        client.start_channels()
        client.wait_for_ready()

        def execute(code: str) -> None:
            client.session.metadata = {"cellId": code}
            reply = client.execute_interactive(code, allow_stdin=True, output_hook=lambda _: None)["content"]
            assert reply["status"] == "ok", reply

        yield execute
        client.stop_channels()


def cell_again(repo: Path) -> float:
    with cells(repo) as execute:
        execute(f"import adwnb as adw; run = adw.start({TASK!r}, new=True, approvals='auto')")
        execute("plan = adw.plan(run, adw.classify(run))")
        build = partial(execute, "adw.build(run, plan)")
        build()
        return median(seconds(build) for _ in range(20))


def large(scratch: Path) -> None:
    filler = {f"package{number % 500}/module{number}.py": f"x = {number}\n" * 20 for number in range(MANY_FILES)}
    repo = make_repo(scratch / "large", FILES | filler)
    subprocess.run(["git", "gc", "-q"], cwd=repo, check=True)  # packed, as a clone is
    rounds = []
    for number in range(REPEATS):
        os.environ["XDG_DATA_HOME"] = str(scratch / f"data{number}")  # so that the base commit's result is not cached
        rounds.append(phases(repo))
    for name in rounds[0]:
        times = [each[name] for each in rounds]
        print(f"{MANY_FILES:,} files, {name}: {median(times):.2f} s, at worst {max(times):.2f} s")
    again = phases(repo)
    print(f"With the base commit's result cached: start {again['start']:.2f} s, verify {again['verify']:.2f} s")


def phases(repo: Path) -> dict[str, float]:
    times = {}

    def timed(function: Callable[..., object], *arguments: object, **options: object) -> object:
        began = time.perf_counter()
        result = function(*arguments, **options)
        times[function.__name__] = time.perf_counter() - began
        return result

    run = timed(adw.start, TASK, repo=repo, new=True, approvals="auto")
    plan = timed(adw.plan, run, timed(adw.classify, run))
    timed(adw.approve, run, plan)
    timed(adw.build, run, plan)
    timed(adw.verify, run)
    timed(adw.review, run, plan)
    timed(adw.document, run)
    timed(adw.ship, run)
    timed(run.finish)
    assert run.state.status == "accepted"
    return times


def main(parts: list[str]) -> None:
    with TemporaryDirectory() as scratch, ScriptedModel(**SCRIPT) as model, redirect_stderr(StringIO()):
        env = {"HOME": scratch, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **model.env}
        os.environ.clear()
        os.environ.update(env)
        for part in parts:
            {"small": small, "large": large}[part](Path(scratch))
    print(f"Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["small", "large"])
