"""Flows in shorthand, and a project whose checks cost next to nothing."""

import json

from adwnb.flows.flow import Flow
from adwnb.flows.notebook import notebook_of
from tests.project import BUGGY, TASK, make_repo

STEPS = {
    **{variant: {"type": "analyze", "variant": variant} for variant in ("generic", "reproduce", "diagnose", "spike")},
    "plan": {"type": "plan", "brainstorm": False},
    "check": {"type": "check", "check": "default"},
    "lint": {"type": "check", "check": "lint"},
    "approve": {"type": "approve", "prompt": "Go ahead?"},
    **{kind: {"type": kind} for kind in ("implement", "review", "ship")},
}
CHECKS = '[checks]\ndefault = ["grep -q \'a + b\' calc.py"]\nlint = ["test -f calc.py"]\n'


def draft(*steps, **top):
    """A step is a key of STEPS, or that with keys to add. Ids are s0, s1 and so on."""
    pairs = [step if isinstance(step, tuple) else (step, {}) for step in steps]
    spelt = [{"id": f"s{index}", **STEPS[kind], **more} for index, (kind, more) in enumerate(pairs)]
    return {"schema": 1, "name": "mine", "description": "A flow of my own.", "steps": spelt, **top}


def cheap_repo(folder, files=None):
    return make_repo(folder, {"calc.py": BUGGY, "adwnb.toml": CHECKS, **(files or {})})


def code_of(flow):
    cells = json.loads(notebook_of(Flow.model_validate(flow)))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def execute(flow, repo, approvals="auto", run_id="r1"):
    """Run the compiled cells in this process."""
    names = {"task": TASK, "repo": repo, "run_id": run_id, "approvals": approvals}
    for cell in code_of(flow)[1:]:
        exec(cell, names)
    return names["run"]


def prompts(model, command):
    return [
        json.dumps(request.messages, ensure_ascii=False) for request in model.requests if request.command == command
    ]
