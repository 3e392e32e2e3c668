"""What the Jupyter kernel around this code, if there is one, says about the cell that is running."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Cell:
    """`id` names the cell for as long as it exists; `execution` names this one run of it."""

    id: str
    execution: str


def current_kernel() -> Any | None:
    # A kernel has always imported IPython, so there is no need to pay for the import to find out.
    ipython = sys.modules.get("IPython")
    return getattr(ipython.get_ipython(), "kernel", None) if ipython else None


def current_cell() -> Cell | None:
    """The running cell, if the front end names it. JupyterLab does; papermill does not."""
    request = _request()
    cell_id = request.get("metadata", {}).get("cellId")
    return Cell(str(cell_id), request["header"]["msg_id"]) if cell_id else None


def current_notebook() -> Path | None:
    """The file of the notebook that is running, where JupyterLab tells."""
    path = Path(os.environ.get("JPY_SESSION_NAME", ""))
    return path.resolve() if current_cell() and path.suffix == ".ipynb" and path.is_file() else None


def runs_from_top() -> bool:
    """Whether this is an unattended kernel, such as papermill's, which runs each cell once and in order."""
    return _request().get("content", {}).get("allow_stdin") is False


def _request() -> dict[str, Any]:
    """The message that the kernel is working on. `Pump` serves widgets without replacing it."""
    kernel = current_kernel()
    return kernel.get_parent("shell") if kernel else {}
