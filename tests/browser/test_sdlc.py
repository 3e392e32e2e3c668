"""The bundled notebook, from Run All to an accepted branch."""

import json

from playwright.sync_api import expect

from adwnb.journal.runs import lab_notebook
from adwnb.testing import ScriptedModel, call
from tests.project import git

TASK = "A 50% discount on a $10 cart gives a total of -40"
NOTE = "Round the total to whole cents, too."
PLAN = """## Cause
`total` subtracts `discount * 100`, which is right only for a cart that costs exactly 100.

## Steps
1. In `cart.py`, multiply the sum by `1 - discount`.
2. Run `test_small_cart`, which fails today.
"""
SCRIPT = {
    "classify_issue": [{"summary": "The total is wrong for most carts.", "issue_class": "bug"}],
    "bug": [
        {"summary": "Apply the discount as a fraction of the sum.", "plan": PLAN},
        {"summary": "Apply the discount as a fraction, and round.", "plan": f"{PLAN}3. Round to two decimals.\n"},
    ],
    "implement": [
        call(
            "edit_file",
            path="cart.py",
            old="sum(prices) - discount * 100",
            new="round(sum(prices) * (1 - discount), 2)",
        ),
        {"summary": "The discount is now a fraction of the sum.", "changed_files": ["cart.py"]},
    ],
    "review": [{"summary": "The change does what the plan says.", "approved": True}],
    "document": [{"summary": "No page describes the total.", "changed_files": []}],
}


def test_run_all_waits_for_approval_and_running_again_is_free(lab):
    with ScriptedModel(**SCRIPT) as model:
        lab.env.update(model.env, ADWNB_MODEL="scripted")
        lab.open()
        lab.replace_line("task = ", f"task = {TASK!r}")
        lab.run_all()

        approval = lab.output("adw.approve(")
        expect(lab.button("Approve")).to_be_visible()
        expect(approval).to_contain_text("multiply the sum")
        expect(lab.button("Approve")).to_be_in_viewport(timeout=5000)
        lab.write_note(NOTE)
        lab.photograph("approval", "adw.approve(", height=620)
        assert [request.command for request in model.requests] == ["classify_issue", "bug"]

        lab.button("Request changes").click()
        expect(approval.get_by_text("Round to two decimals.").last).to_be_visible()
        expect(lab.button("Approve")).to_be_visible()
        assert [request.command for request in model.requests] == ["classify_issue", "bug", "bug"]
        assert NOTE in json.dumps(model.requests[-1].messages)

        lab.button("Approve").click()
        expect(lab.output("run.finish(").locator(".adw-badge")).to_have_text("accepted")
        lab.wait_until_idle()
        lab.photograph("accepted", "adw.verify(", height=1040)
        branch = git(lab.repo, "for-each-ref", "--format=%(refname)", "--no-merged=HEAD", "refs/heads")
        assert "round(sum(prices)" in git(lab.repo, "show", f"{branch}:cart.py")

        calls = len(model.requests)
        lab.run_cell("adw.build(")
        expect(lab.output("adw.build(")).to_contain_text("The discount is now a fraction")
        lab.menu("Edit", "Clear Outputs of All Cells")
        expect(lab.page.locator(".adw")).to_have_count(0)
        lab.run_all()
        expect(lab.output("run.finish(").locator(".adw-badge")).to_have_text("accepted")
        assert len(model.requests) == calls
        assert git(lab.repo, "status", "--porcelain") == ""
        (folder,) = (lab.repo / "runs").iterdir()
        assert lab_notebook(folder).parts[-2:] == ("notebooks", "sdlc.ipynb")
