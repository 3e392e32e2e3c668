"""`adwnb lab`: JupyterLab on the user's own copy of a notebook."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import adwnb
from adwnb.journal.files import create_file
from adwnb.schema.base import digest
from adwnb.schema.bundled import NOTEBOOKS
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError, suggest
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
    if run_id is None:
        source = _find(notebook)
        return source if _is_path(notebook) else _own_copy(source, copies / source.name, {"repo": str(root)})
    run = adwnb.open(run_id, repo=root)
    name = Path(run.workflow).stem
    # Only the notebook that made the run is sure to replay it, so the nearest thing to that one comes first.
    known = [folder / f"{name}.ipynb" for folder in (run.folder, copies, NOTEBOOKS)]
    source = _find(notebook) if _is_path(notebook) else next(filter(Path.is_file, known), None)
    if source is None:
        raise UsageError(f"Run {run.id} has the workflow {name}, whose notebook was not found. Give its path too.")
    parameters = {"task": run.task, "repo": str(root), "run_id": run.id, "workflow": run.workflow}
    return _own_copy(source, copies / f"{name}-{run.id}.ipynb", parameters)


def _is_path(notebook: str) -> bool:
    return notebook.endswith(".ipynb") or os.sep in notebook


def _find(notebook: str) -> Path:
    if _is_path(notebook):
        path = Path(notebook).expanduser()
        if not path.is_file():
            raise UsageError(f"There is no notebook at {notebook}. Check the path, or leave it out to open sdlc.")
        return path.resolve()
    bundled = {path.stem: path for path in NOTEBOOKS.glob("*.ipynb")}
    if notebook not in bundled:
        raise UsageError(f"There is no bundled notebook named {notebook!r}. {suggest(notebook, bundled)}")
    return bundled[notebook]


def _own_copy(source: Path, copy: Path, parameters: Mapping[str, str]) -> Path:
    if not copy.exists() and create_file(copy, filled_copy(source, parameters)):
        current_display().notice(f"Made your own copy of {source.stem}: {copy}")
    else:
        current_display().notice(f"Opening your copy of {source.stem} (delete it to get a fresh one): {copy}")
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
    LabApp.launch_instance([*settings, *as_root, *jupyter_args])
