"""A project with a cheap check and a short workflow, and ways to watch a batch on it."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import nbformat
import psutil

from tests.project import ADWNB, FILES, cli, make_repo, notebook

SETTINGS = "[checks]\ndefault = [\"grep -q 'a + b' calc.py\"]\n"
WORK = "adw.build(run, task)\nadw.verify(run)\nadw.ship(run)\nrun.finish()"


def project(folder, *cells):
    repo = make_repo(folder / "calc", FILES | {"adwnb.toml": SETTINGS})
    (repo / "notebooks").mkdir()
    path = notebook(repo / "notebooks" / "short.ipynb", *cells, WORK)
    book = nbformat.read(path, 4)
    book.cells[0].source += '\ncode = ""\nrounds: int = 1\nstrict = False'
    nbformat.write(book, path)
    return repo


def arguments(repo, tasks, *options):
    (repo.parent / "tasks.csv").write_text(tasks)
    return ["batch", str(repo.parent / "tasks.csv"), "--workflow", "short", "--json", *map(str, options)]


def batch(repo, tasks, *options):
    done = cli(repo, *arguments(repo, tasks, *options))
    assert done.stdout and "Traceback" not in done.stderr, done.stderr
    return done.returncode, json.loads(done.stdout)


@contextmanager
def running(repo, *argv, program=ADWNB, **options):
    with subprocess.Popen([program, *argv], cwd=repo, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask(folder, workers):
    """A scheduler's address and its workers, which have the environment of this moment."""
    file = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--scheduler-file", file, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "2", "--no-nanny"]] * workers]
    started = [subprocess.Popen([sys.executable, "-m", "dask", *argv, *common], cwd=folder) for argv in commands]
    try:
        until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def numbered(count):
    return "task\n" + "".join(f"fix add {number}\n" for number in range(count))


def journal(repo, run_id):
    return [json.loads(line) for line in (repo / "runs" / run_id / "journal.jsonl").read_text().splitlines()]


def times_shipped(repo, run_id):
    return sum(event["type"] == "phase_started" and event["name"] == "ship" for event in journal(repo, run_id))


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def is_sleeping(process):
    """Whether an agent's `sleep` runs beneath it."""
    with suppress(psutil.NoSuchProcess):
        return any(child.name() == "sleep" for child in descendants(process))
    return False
