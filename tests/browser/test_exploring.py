"""Plan editing, interrupts, attempts, the diff approval and the inbox, on real runs in one JupyterLab."""

import json
import threading
import time

import nbformat
from playwright.sync_api import expect

from adwnb.testing import Reply, ScriptedModel, call
from tests.browser.test_sdlc import PLAN, TASK
from tests.project import change

WRONG = "sum(prices) - discount * 100"
EDITS = {
    "gpt-5.4-nano": "sum(prices) - discount * 10",
    "gpt-5.4-mini": "sum(prices) * (1 - discount)",
    "gpt-5.4": "round(sum(prices) * (1 - discount), 2)",
}
FINDING = {"file": "cart.py", "line": 2, "severity": "minor", "summary": "A discount above 1 gives a negative total."}
CELLS = [
    f"import adwnb as adw\nrun = adw.start({TASK!r}, repo=REPO)",
    "plan = adw.approve(run, adw.plan(run))",
    f"tried = adw.attempts(run, plan, models={list(EDITS)})\ntried",
    "run.adopt(tried.best)",
    "adw.verify(run)\nadw.review(run, plan)",
    "adw.approve(run)",
    "run.ask('Why?')",
    "(run.worktree / 'notes.txt').write_text('mine')\nrun  # the timeline",
    "other = adw.start('Round the total', repo=REPO, new=True)\nadw.build(other, model='gpt-5.4')",
    "adw.approve(other)",
]
LATER = ["adw.inbox(REPO)", "print('free')"]


def script(held):
    def build(request):
        if len(request.messages) == 2:
            edit = call("edit_file", path="cart.py", old=WRONG, new=EDITS[request.body["model"]])
            return Reply("The discount is a fraction, so it has to scale the sum.", [edit])
        held.wait(60)
        careless = "Round the total" in json.dumps(request.messages) and request.messages[-1]["role"] == "tool"
        return change("shop.py" if careless else "cart.py", summary="The discount is now a fraction of the sum.")

    plan = [{"summary": "Apply the discount as a fraction of the sum.", "plan": PLAN}]
    return {
        "classify_issue": [{"summary": "The total is wrong.", "issue_class": "bug"}],
        "bug": plan,
        "feature": plan,
        "implement": [build],
        "fix": [change(summary="I see nothing to fix.")],
        "review": [{"summary": "The change does what the plan says.", "approved": True, "findings": [FINDING]}],
        "ask": ["Because a *fraction* scales with `prices`."],
    }


def open_cells(lab, sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    notebook = nbformat.v4.new_notebook(cells=cells)
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, lab.repo / "explore.ipynb")
    lab.open("explore.ipynb")


def test_a_person_explores_a_run(lab):
    held = threading.Event()
    with ScriptedModel(**script(held)) as model:
        lab.env.update(model.env, ADWNB_MODEL="gpt-5.4-mini")
        open_cells(lab, [f"REPO = {str(lab.repo)!r}", *CELLS, *LATER])
        lab.run_all()

        lab.button("Edit plan").click()
        editor = lab.page.locator(".adw-editor textarea")
        editor.fill(" ")
        lab.button("Approve").click()
        expect(lab.output("adw.plan(")).to_contain_text("The plan is empty")
        editor.fill(f"{PLAN}3. Keep the signature, é.")
        lab.photograph("editing", "adw.plan(")
        lab.button("Approve").click()
        expect(lab.output("adw.plan(")).to_contain_text("The plan, as edited")

        attempts = lab.output("adw.attempts(")
        expect(attempts.locator("tr", has_text="edit_file")).to_have_count(3)
        lab.photograph("working", "adw.attempts(", height=500)
        assert "Keep the signature, é." in str(model.requests[-1].messages)
        lab.menu("Kernel", "Interrupt Kernel")
        lab.wait_until_idle()
        expect(attempts).to_contain_text("stopped after")
        held.set()

        lab.run_all()
        expect(attempts).to_contain_text("2 of 3 passed")
        assert sum(request.command == "implement" for request in model.requests) == 6
        expect(attempts).not_to_contain_text("unknown")
        approval = lab.output("adw.approve(run)")
        expect(approval.locator(".adw-with-evidence")).to_contain_text("sum(prices) * (1 - discount)")
        expect(approval.get_by_text("✓ current")).to_have_count(2)
        lab.photograph("diff-approval", "adw.approve(run)", height=560)
        lab.button("Approve").click()
        expect(lab.output("adw.review(").locator("pre .adw-finding")).to_contain_text(FINDING["summary"])
        expect(lab.output("the timeline")).to_contain_text("edited by hand")

        expect(lab.output("adw.approve(other)").get_by_role("button", name="Approve")).to_be_visible()
        lab.menu("Kernel", "Interrupt Kernel")
        lab.wait_until_idle()
        for source in LATER:
            lab.run_cell(source)
        inbox = lab.output("adw.inbox(")
        expect(inbox).to_contain_text("1 run waiting")
        expect(lab.output("'free'")).to_contain_text("free")
        lab.output("adw.build(other").get_by_text("Transcript ·").click()
        lab.photograph_cells(
            attempts="adw.attempts(",
            review="adw.review(",
            timeline="the timeline",
            change="adw.build(other",
            answer="run.ask(",
            inbox="adw.inbox(",
        )
        lab.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        saved = nbformat.read(lab.repo / "explore.ipynb", 4)
        lab.button("Approve").click()
        expect(inbox).to_contain_text("Otherwise run that cell again")
        expect(lab.button("Approve")).to_have_count(0)
        lab.run_cell("adw.approve(other)")
        expect(lab.output("adw.approve(other)")).to_contain_text("Approved by")
        lab.run_cell("adw.inbox(")
        expect(inbox).to_contain_text("No run waits")

    reopen_without_kernel(lab, saved, "saved")
    saved.cells[0].source += "  # changed, so no longer trusted"
    reopen_without_kernel(lab, saved, "untrusted")
    measure_large_outputs(lab)


def reopen_without_kernel(lab, saved, name):
    nbformat.write(saved, lab.repo / f"{name}.ipynb")
    lab.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    lab.page.evaluate(
        """async name => {
            const old = jupyterapp.shell.currentWidget;
            const path = old.context.path.replace(/[a-z]+[.]ipynb$/, `${name}.ipynb`);
            const kernelPreference = {shouldStart: false, canStart: false};
            await jupyterapp.commands.execute('docmanager:open', {path, kernelPreference});
            old.dispose();
        }""",
        name,
    )
    lab.page.set_viewport_size({"width": 1280, "height": 5000})
    expect(lab.output("adw.inbox(")).to_contain_text("adwnb approve")
    expect(lab.output("adw.attempts(")).to_contain_text("2 of 3 passed")
    cells = {"inbox": "adw.inbox(", "timeline": "the timeline", "review": "adw.review("}
    lab.photograph_cells(**{f"{name}-{view}": source for view, source in cells.items()})


def measure_large_outputs(lab):
    from adwnb.schema.inspection import Entry, Exchange, Transcript
    from adwnb.ui.diff_text import Diff
    from adwnb.ui.html import result_html

    lines = "".join(f"+    value_{number} = compute(prices, discount={number})\n" for number in range(5000))
    turn = [Entry(kind="agent", text="Looking. " * 30), Entry(kind="tool", tool="bash", text="ls", output=lines[:8000])]
    talk = Transcript(exchanges=[Exchange(phase_id="build", command="implement", model="m", entries=turn * 200)])
    diff = Diff(f"diff --git a/a.py b/a.py\n@@ -0,0 +1,5000 @@\n{lines}")
    for name, draw, last in (("diff", diff._repr_html_, "value_4999"), ("transcript", lambda: result_html(talk), "ls")):
        began = time.monotonic()
        html = draw()
        rendered = time.monotonic() - began
        milliseconds = lab.page.evaluate(
            """async html => {
                const began = performance.now(), output = document.querySelector('.jp-RenderedHTMLCommon');
                output.innerHTML = html;
                output.scrollIntoView();
                await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
                return performance.now() - began;
            }""",
            html,
        )
        print(f"{name}: {len(html):,} characters, rendered in {rendered:.2f} s, painted in {milliseconds:.0f} ms")
        assert last in html and milliseconds < 5000
