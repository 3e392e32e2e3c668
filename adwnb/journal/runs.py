"""Finding runs in a folder of runs."""

import re
from pathlib import Path

from adwnb.journal.files import replace_file
from adwnb.journal.journal import FILE_NAME, Journal, run_starts
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.events import RunStarted

_RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_LAB_NOTEBOOK = "workflow/lab-notebook.txt"


def checked_run_id(value: object) -> str:
    """A run id names a folder and a branch. papermill hands over one of digits as a number."""
    if type(value) not in (str, int) or not _RUN_ID.fullmatch(str(value)):
        raise UsageError(f"{value!r} cannot be a run id. Use up to 64 letters, digits, - and _.")
    return str(value)


def find_journal(runs: Path, run_id: object) -> Journal | None:
    folder = runs / checked_run_id(run_id)
    return Journal(folder) if (folder / FILE_NAME).exists() else None


def open_journal(runs: Path, run_id: object) -> Journal:
    if journal := find_journal(runs, run_id):
        return journal
    recent = [start.run_id for start in newest_first(runs)[:10]]
    raise UsageError(f"There is no run {run_id} in {runs}. {suggest(str(run_id), recent)}")


def newest_first(runs: Path) -> list[RunStarted]:
    return sorted(run_starts(runs), key=lambda start: start.at, reverse=True)


def note_lab_notebook(run_folder: Path, notebook: Path | None) -> None:
    """Say which notebook drives the run from JupyterLab, or that none does any more."""
    if notebook:
        replace_file(run_folder / _LAB_NOTEBOOK, str(notebook))
    else:
        (run_folder / _LAB_NOTEBOOK).unlink(missing_ok=True)


def lab_notebook(run_folder: Path) -> Path | None:
    note = run_folder / _LAB_NOTEBOOK
    return Path(note.read_text(encoding="utf-8")) if note.exists() else None
