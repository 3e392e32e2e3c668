"""The notebook display by itself, on a notebook that lies in the user's repository."""

import nbformat
from playwright.sync_api import expect

from adwnb.journal.decisions import Ballot
from tests.project import git

ODD = "<script>document.title = 'ran'</script> $x$ and $$y$$ [red]"
SETUP = """
import time
from pathlib import Path
from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.ui.displays import current_display
from adwnb.ui.kernel import current_cell

folder, odd = Path({folder!r}), {odd!r}
diff = f"diff --git a/a.py b/a.py\\n--- a/a.py\\n+++ b/a.py\\n@@ -7,2 +7,2 @@\\n keep\\n-old\\n+{{odd}}\\n"

def ask(name, **subject):
    ballot, cell = Ballot(folder, name), current_cell()
    current_display().ask(Request(id=name, run_id="r1", prompt="Go on?", **subject), ballot)
    assert cell and current_cell() == cell
    print("returned", getattr(ballot.read(), "choice", None))
"""
WORK = """
with current_display().activity("Building") as activity:
    activity.tool("bash", "pytest -q")
    activity.text(odd)
    activity.cost(0.25, 5)
    while not (folder / "built").exists():
        time.sleep(0.05)
"""
WITHOUT_PUMP = """
from unittest.mock import patch
with patch("adwnb.ui.approval.current_kernel", object):  # a kernel with none of the pump's names
    ask('third', subject='question', text='A question')
"""
CELLS = [
    WORK,
    "ask('first', subject='diff', diff=diff, text=odd, tree='0123456789')",
    "ask('ticks', subject='plan', text='A plan', failing=['test_a.py::test_one[<b>$x$]', 'test_a.py::test_two'])",
    "ask('second', subject='plan', text='A plan')",
    WITHOUT_PUMP,
    "(folder / 'last').touch()",
]


def test_progress_interrupt_release_and_a_kernel_that_cannot_wait(lab, tmp_path):
    sources = [SETUP.format(folder=str(tmp_path), odd=ODD), *CELLS]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source.strip()) for source in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, lab.repo / "my flow.ipynb")
    lab.open("my flow.ipynb")
    lab.run_all()

    progress = lab.output("Building")
    for text in ("bash pytest -q", "$0.25 of $5.00", ODD):
        expect(progress).to_contain_text(text)
    lab.photograph("progress", "Building")
    (tmp_path / "built").touch()

    expect(lab.button("Approve")).to_be_visible()
    expect(progress).not_to_contain_text("pytest")
    expect(lab.output("'first'").get_by_text(ODD)).to_have_count(2)
    lab.button("Request changes").click()
    expect(lab.output("'first'")).to_contain_text("needs a note")
    expect(lab.page.get_by_text("Python 3 (adwnb) | Busy")).to_be_visible()
    lab.photograph("diff", "Building")
    assert lab.page.locator("mjx-container").count() == 0
    assert lab.page.title() != "ran"

    lab.menu("Kernel", "Interrupt Kernel")
    expect(lab.output("'first'")).to_contain_text("Nothing was decided")
    lab.wait_until_idle()
    expect(lab.button("Approve")).to_have_count(0)
    assert not (tmp_path / "last").exists()
    assert not (tmp_path / "decisions").exists()

    lab.run_all()
    expect(lab.button("Approve")).to_be_visible()
    Ballot(tmp_path, "first").cast("approve", via="cli")
    expect(lab.output("'first'")).to_contain_text("returned approve")

    lab.output("'ticks'").locator(".widget-checkbox").get_by_text("test_one[<b>$x$]").click(timeout=20_000)
    lab.photograph("failing", "'ticks'")
    lab.button("Approve").click()
    expect(lab.output("'ticks'")).to_contain_text("May go on failing")
    assert Ballot(tmp_path, "ticks").read().known_failures == ["test_a.py::test_one[<b>$x$]"]

    expect(lab.output("'second'").get_by_role("button", name="Reject")).to_be_visible()
    lab.write_note("Not now, é")
    assert not (tmp_path / "last").exists()
    lab.button("Reject").click()
    expect(lab.output("'second'")).to_contain_text("returned reject")
    assert Ballot(tmp_path, "second").read().note == "Not now, é"

    expect(lab.output("'third'")).to_contain_text("returned None")
    lab.wait_until_idle()
    assert (tmp_path / "last").exists()
    lab.button("Approve").click()
    expect(lab.output("'third'")).to_contain_text("Run this cell again to go on")
    assert Ballot(tmp_path, "third").read().choice == "approve"

    lab.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    saved = (lab.repo / "my flow.ipynb").read_text()
    assert "Not now, é" in saved
    assert "widget-view" not in saved
    assert git(lab.repo, "status", "--porcelain", "--ignored") == '?? "my flow.ipynb"'
