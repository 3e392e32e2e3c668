"""Cheap phases, and a stand-in for the cell ids that JupyterLab sends."""

from contextlib import contextmanager
from itertools import count
from unittest.mock import patch

import adwnb as adw
from adwnb.journal.decisions import Ballot
from adwnb.ui.kernel import Cell
from tests.project import FILES, TASK, make_repo

CHECKS = '[checks]\ndefault = ["test ! -f broken"]\n'
WORK = []
"""What the phases here have really done, as opposed to replayed."""
INTERRUPT = set()
"""Files whose `write` is interrupted once, after it has written."""
_executions = count()


def cheap_repo(folder):
    return make_repo(folder, FILES | {"adwnb.toml": CHECKS})


def start(repo, **options):
    return adw.start(TASK, repo=repo, **options)


@contextmanager
def cell(cell_id):
    with patch("adwnb.engine.replay.dispatch.current_cell", return_value=Cell(cell_id, str(next(_executions)))):
        yield


@adw.phase(kind="code", owner="test", description="Put text in a file")
def write(ph, path, text="1"):
    def paid():
        WORK.append(path)
        (ph.worktree / path).write_text(text)

    ph.once("paid", paid)
    if path in INTERRUPT:
        INTERRUPT.remove(path)
        raise KeyboardInterrupt
    return text


def put(run, path, text="1", **options):
    return write(run, path, text, name=path, **options)


def decide(run, choice, note=""):
    Ballot(run.folder, run.request.id).cast(choice, note, via="cli")


def files(run):
    """The files that `write` and hand edits have made, which have no suffix."""
    return {path.name: path.read_text() for path in run.worktree.iterdir() if path.is_file() and not path.suffix}


def journal(run):
    return (run.folder / "journal.jsonl").read_text()
