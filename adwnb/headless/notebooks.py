"""Finding the notebook of a workflow, and keeping a run's own copy of it."""

import json
from dataclasses import dataclass
from pathlib import Path

from adwnb.journal.files import replace_file
from adwnb.journal.runs import lab_notebook, note_lab_notebook
from adwnb.schema.bundled import NOTEBOOKS
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.masking import unmask


@dataclass(frozen=True)
class Workflow:
    name: str
    notebook: str
    """The notebook file's text."""

    def require_runnable(self) -> None:
        if json.loads(self.notebook).get("metadata", {}).get("adwnb", {}).get("workflow") is False:
            raise UsageError(f"{self.name} is no workflow. Open it with `adwnb lab {self.name}`.")

    def keep_in(self, run_folder: Path) -> None:
        replace_file(_copy_path(run_folder, self.name), self.notebook)
        note_lab_notebook(run_folder, None)


def find_workflow(name: str, repo: Path) -> Workflow:
    """A notebook's path, or its name among the project's `notebooks/` and the bundled ones."""
    named = {path.stem: path for folder in (NOTEBOOKS, repo / "notebooks") for path in folder.glob("*.ipynb")}
    if name in named:
        return _read(named[name])
    if path := next((path for path in (Path(name), repo / name) if path.is_file()), None):
        return _read(path)
    raise UsageError(f"There is no workflow {name!r}: give a notebook's path or name. {suggest(name, named)}")


def workflow_of(run_folder: Path, name: str, repo: Path) -> Workflow:
    """The notebook that last drove the run, since only that one is sure to replay it; else the one of that name."""
    known = [lab_notebook(run_folder), _copy_path(run_folder, name)]
    path = next((path for path in known if path and path.is_file()), None)
    return Workflow(name, unmask(_read(path).notebook, in_json=True)) if path else find_workflow(name, repo)


def _copy_path(run_folder: Path, name: str) -> Path:
    return run_folder / "workflow" / f"{Path(name).name}.ipynb"


def _read(path: Path) -> Workflow:
    try:
        text = path.read_text(encoding="utf-8-sig")
        tags = [tag for cell in json.loads(text)["cells"] for tag in cell["metadata"].get("tags", ())]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not a notebook: {error}") from None
    if "parameters" not in tags:
        raise UsageError(f"{path} needs a cell tagged `parameters` that sets task, repo, run_id and approvals.")
    return Workflow(path.stem, text)
