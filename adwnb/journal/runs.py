"""Finding runs in a folder of runs."""

import os
import re
from pathlib import Path

from adwnb.journal.files import replace_file
from adwnb.journal.journal import FILE_NAME, Journal
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.events import FORMAT, RunHeading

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


def newest_first(runs: Path) -> list[RunHeading]:
    """Those of the readable runs in a folder of runs."""
    names = os.listdir(runs) if runs.is_dir() else ()  # noqa: PTH208
    return sorted(filter(None, (_heading(runs, name) for name in names)), key=lambda start: start.at, reverse=True)


def _heading(runs: Path, run_id: str) -> RunHeading | None:
    try:
        with open(f"{runs}/{run_id}/{FILE_NAME}", "rb") as file:  # noqa: PTH123 (a Path for each would double the time)
            heading = RunHeading.model_validate_json(file.readline())
    except (OSError, ValueError):
        return None
    if heading.format > FORMAT:
        return None
    return heading if heading.run_id == run_id else heading.model_copy(update={"run_id": run_id})  # it was renamed


def note_lab_notebook(run_folder: Path, notebook: Path | None) -> None:
    """Say which notebook drives the run from JupyterLab, or that none does any more."""
    if notebook:
        replace_file(run_folder / _LAB_NOTEBOOK, str(notebook))
    else:
        (run_folder / _LAB_NOTEBOOK).unlink(missing_ok=True)


def lab_notebook(run_folder: Path) -> Path | None:
    note = run_folder / _LAB_NOTEBOOK
    return Path(note.read_text(encoding="utf-8")) if note.exists() else None
