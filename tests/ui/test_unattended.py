"""The display in a kernel that nobody watches."""

import sys

import nbformat
from jupyter_client import KernelManager
from nbclient import NotebookClient

from adwnb.ui.server import OwnKernelSpecs

CELL = """
from pathlib import Path
from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.ui.displays import current_display
from adwnb.ui.kernel import current_cell, runs_from_top

display = current_display()
assert (runs_from_top(), current_cell(), display.attended) == (True, None, False)
with display.activity("build") as activity:
    activity.text("streamed")
    activity.tool("bash", "ls")
display.ask(Request(id="q", run_id="r", subject="plan", prompt="Build?", text="A **plan**"), Ballot(Path(), "q"))
"""


def test_progress_is_plain_and_a_request_is_static(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    manager = KernelManager(kernel_spec_manager=OwnKernelSpecs())
    assert manager.kernel_spec.argv[0] == sys.executable
    client = NotebookClient(notebook, km=manager, timeout=60, resources={"metadata": {"path": str(tmp_path)}})
    client.execute(cleanup_kc=True)

    *lines, request = notebook.cells[0].outputs
    assert {line.name for line in lines} == {"stdout"}
    assert "".join(line.text for line in lines) == "build\n  bash ls\n"
    assert set(request.data) == {"text/html", "text/plain"}
    assert "A <strong>plan</strong>" in request.data["text/html"]
