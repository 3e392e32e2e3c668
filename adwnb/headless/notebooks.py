"""Finding the notebook of a workflow, and keeping a run's own copy of it."""

import json
from dataclasses import dataclass
from pathlib import Path

from adwnb.flows.catalogue import Catalogue
from adwnb.flows.flow import Flow
from adwnb.flows.notebook import notebook_of
from adwnb.journal.files import replace_file
from adwnb.journal.runs import lab_notebook, note_lab_notebook
from adwnb.schema.bundled import NOTEBOOKS
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.masking import unmask

_SOURCE = "workflow/source"


@dataclass(frozen=True)
class Workflow:
    name: str
    notebook: str
    """The notebook file's text."""
    source: str = ""
    """If it was compiled from a flow: what named that flow."""

    @property
    def flow(self) -> object:
        return json.loads(self.notebook).get("metadata", {}).get("adwnb", {}).get("flow")

    @property
    def has_checks(self) -> bool:
        return not self.source or Flow.model_validate(self.flow).has_checks

    def require_runnable(self) -> None:
        if json.loads(self.notebook).get("metadata", {}).get("adwnb", {}).get("workflow") is False:
            raise UsageError(f"{self.name} is no workflow. Open it with `adwnb lab {self.name}`.")

    def keep_in(self, run_folder: Path) -> None:
        replace_file(_copy_path(run_folder, self.name), self.notebook)
        if self.source:
            replace_file(run_folder / _SOURCE, self.source)
        else:
            (run_folder / _SOURCE).unlink(missing_ok=True)
        note_lab_notebook(run_folder, None)


def find_workflow(name: str, repo: Path) -> Workflow:
    """By name the project's notebook, a flow or a bundled notebook; else the notebook or flow at that path."""
    own, bundled = ({path.stem: path for path in folder.glob("*.ipynb")} for folder in (repo / "notebooks", NOTEBOOKS))
    catalogue = Catalogue(repo)
    if name in own:
        return _read(own[name])
    if name not in (flows := catalogue.names()):
        path = bundled.get(name) or catalogue.path(name)
        if path is None:
            hint = suggest(name, {*own, *flows, *bundled})
            raise UsageError(f"There is no workflow {name!r}: give the name or path of a notebook or flow. {hint}")
        if path.suffix == ".ipynb":
            return _read(path)
    flow = catalogue.load(name, catalogue.check_sets())
    return Workflow(flow.name, notebook_of(flow), source=name)


def workflow_of(run_folder: Path, name: str, repo: Path) -> Workflow:
    """The notebook that last drove the run, since only that one is sure to replay it; else the one of that name."""
    known = [lab_notebook(run_folder), _copy_path(run_folder, name)]
    path = next((path for path in known if path and path.is_file()), None)
    if path is None:
        return find_workflow(name, repo)
    notebook = _read(path).notebook
    return Workflow(name, unmask(notebook, in_json=True), flow_source(run_folder))


def flow_source(run_folder: Path) -> str:
    """What named the run's flow. It is empty for the run of a notebook."""
    path = run_folder / _SOURCE
    return path.read_text(encoding="utf-8") if path.is_file() else ""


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
