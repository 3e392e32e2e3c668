"""`adwnb lab`: JupyterLab on the user's own copy of a notebook."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import adwnb
from adwnb.flows.templates import TEMPLATES
from adwnb.headless.notebooks import Workflow, find_workflow, workflow_of
from adwnb.journal.files import create_file
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError
from adwnb.schema.names import digest
from adwnb.ui.copies import filled_copy
from adwnb.ui.displays import current_display
from adwnb.workspace.places import project_home
from adwnb.workspace.repository import Repository


def lab(
    notebook: str = "sdlc", repo: Path = Path(), run_id: str | None = None, jupyter_args: Sequence[str] = ()
) -> int:
    """Serve JupyterLab until it is stopped. Its root lies outside the checkout, which so gains no file."""
    root = Repository.find(repo).root
    home = project_home(root)
    path = notebook_to_open(notebook, root, run_id)
    _link(home / "repository", root)
    _link(home / "runs", runs_folder(root))
    _serve(home, _inside(home, root, path), jupyter_args)
    return 0


def notebook_to_open(notebook: str, root: Path, run_id: str | None) -> Path:
    copies = project_home(root) / "notebooks"
    is_path = notebook.endswith(".ipynb") or (os.sep in notebook and not notebook.endswith(".json"))
    if is_path and not Path(notebook).is_file():
        raise UsageError(f"There is no notebook at {notebook}. Check the path, or leave it out to open sdlc.")
    if run_id is None:
        if is_path:
            return Path(notebook).resolve()
        workflow = find_workflow(notebook, root)
        # An edited flow gets a new copy, or its old steps would open.
        version = f"-{digest(workflow.flow)[:6]}" if workflow.source not in ("", *TEMPLATES) else ""
        return _own_copy(workflow, copies / f"{workflow.name}{version}.ipynb", {"repo": str(root)})
    run = adwnb.open(run_id, repo=root)
    workflow = find_workflow(notebook, root) if is_path else workflow_of(run.folder, run.workflow, root)
    parameters = {"task": run.task, "repo": str(root), "run_id": run.id, "workflow": run.workflow}
    return _own_copy(workflow, copies / f"{workflow.name}-{run.id}.ipynb", parameters)


def _own_copy(workflow: Workflow, copy: Path, parameters: Mapping[str, str]) -> Path:
    if not copy.exists() and create_file(copy, filled_copy(workflow.name, workflow.notebook, parameters)):
        current_display().notice(f"Made your own copy of {workflow.name}: {copy}")
    else:
        current_display().notice(f"Opening your copy of {workflow.name} (delete it to get a fresh one): {copy}")
    return copy


def _inside(home: Path, root: Path, path: Path) -> Path:
    """`path` as JupyterLab knows it, relative to `home`. A folder that is out of its reach gets a link."""
    for folder, name in ((home, ""), (root, "repository")):
        if path.resolve().is_relative_to(folder.resolve()):
            return name / path.resolve().relative_to(folder.resolve())
    link = Path("elsewhere", f"{path.parent.name}-{digest(str(path.parent))[:6]}")
    _link(home / link, path.parent)
    return link / path.name


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.is_symlink():
        link.unlink()
    if not link.exists():  # a real file of that name is the user's
        link.symlink_to(target, target_is_directory=True)


def _serve(home: Path, notebook: Path, jupyter_args: Sequence[str]) -> None:
    from jupyterlab.labapp import LabApp

    settings = [
        f"--ServerApp.root_dir={home}",
        f"--LabApp.default_url=/lab/tree/{quote(notebook.as_posix())}",
        # Open tabs are remembered by relative path, so each root needs a memory of its own.
        f"--LabApp.workspaces_dir={home / '.jupyter' / 'workspaces'}",
        "--ServerApp.kernel_spec_manager_class=adwnb.ui.server.OwnKernelSpecs",
        "--FileContentsManager.checkpoints_class=adwnb.ui.server.CheckpointsApart",
    ]
    as_root = ["--allow-root"] if os.geteuid() == 0 and "--allow-root" not in jupyter_args else []
    LabApp.launch_instance([*settings, *as_root, *jupyter_args])  # type: ignore[no-untyped-call]
