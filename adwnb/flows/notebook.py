"""Compiling a flow to a notebook, one cell a step."""

import builtins
import json
import keyword
import re
from typing import Any

from adwnb.flows.flow import Flow, Step
from adwnb.schema.text import one_line

_PARAMETERS = 'task = ""\nrepo = "."\nrun_id = None\napprovals = "ask"'
_TAKEN = {"adw", "run", "task", "repo", "run_id", "approvals", "display", "get_ipython", *keyword.kwlist}
_FUNCTIONS = {"implement": "build", "check": "verify"}
_WIDTH = 120


def notebook_of(flow: Flow) -> str:
    """The text of the notebook's file."""
    baseline = "" if flow.has_checks else ", baseline=False"
    start = f"adw.start(task, repo=repo, run_id=run_id, workflow={_literal(flow.name)}, approvals=approvals{baseline})"
    cells = [
        _cell("intro", _introduction(flow), "markdown"),
        _cell("parameters", _PARAMETERS) | {"metadata": {"tags": ["parameters"]}},
        _cell("start", f"import adwnb as adw\n\nrun = {start}"),
        *(_cell(f"step-{step.id}", _code(flow, step)) for step in flow.steps),
        _cell("finish", "run.finish()"),
    ]
    metadata = {
        "adwnb": {"flow": flow.as_written()},
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def _cell(cell_id: str, source: str, kind: str = "code") -> dict[str, Any]:
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "id": cell_id, "metadata": {}, "source": source.splitlines(keepends=True), **unrun}


def _introduction(flow: Flow) -> str:
    description = re.sub(r"[\\`*_\[\]<>&$#|~]", r"\\\g<0>", one_line(flow.description, 1000))
    steps = " → ".join(f"`{step.id}`" for step in flow.steps)
    advice = "Write the task below and run the cells. Running one again is free: its result comes from the journal."
    return f"# {flow.name}\n\n{description}\n\n{steps}\n\n{advice}"


def _code(flow: Flow, step: Step) -> str:
    arguments = ["run", *_arguments(flow, step), f"name={_literal(step.id)}"]
    if step.instructions.strip():
        arguments.append(f"instructions={_text(step.instructions)}")
    result = _approved(flow, step) if step.type == "approve" else step if step.type in ("analyze", "plan") else None
    opening = f"{f'{_variable(result)} = ' if result else ''}adw.{_FUNCTIONS.get(step.type, step.type)}("
    call = f"{opening}{', '.join(arguments)})"
    if len(call) > _WIDTH or "\n" in call:
        call = "\n".join([opening, *(f"    {argument}," for argument in arguments), ")"])
    # An approval shows what it asks about.
    following = flow.steps[flow.steps.index(step) + 1 :]
    shown = result is step and not (following and _approved(flow, following[0]) is step)
    title = [f"# Step: {one_line(step.title)}"] if step.title.strip() else []
    return "\n".join([*title, call, *([_variable(step)] if shown else [])])


def _arguments(flow: Flow, step: Step) -> list[str]:
    limits, lowered = flow.limits, flow.limits.model_fields_set
    plan = [_variable(planned)] if (planned := flow.latest(step, "plan")) else []
    match step.type:
        case "analyze":
            return [_literal(step.variant)]
        case "plan":
            is_bug = any(other.variant == "reproduce" for other in flow.steps[: flow.steps.index(step)])
            return [*(['"bug"'] if is_bug else []), *(["brainstorm=True"] if step.brainstorm else [])]
        case "implement":
            return plan
        case "check":
            rounds = [f"rounds={limits.code_strikes}"] if "code_strikes" in lowered else []
            return [_literal(step.check), *rounds, f"fixer_rounds={limits.fixer_rounds}"]
        case "review":
            return [*plan, *([f"rounds={limits.review_rounds}"] if "review_rounds" in lowered else [])]
        case "approve":
            draft = _approved(flow, step)
            subject = [_variable(draft)] if draft else [] if flow.returns_to(step) else ["run.task"]
            return [*subject, f"prompt={_text(step.prompt)}"]
    return []


def _approved(flow: Flow, step: Step) -> Step | None:
    """The plan or analysis that an approve step asks about, unless it asks about the diff or the task."""
    earlier = flow.returns_to(step) if step.type == "approve" else None
    return earlier if earlier and earlier.type != "implement" else None


def _variable(step: Step) -> str:
    """No id has a capital, so the suffix cannot make two steps share a name."""
    name = step.id.replace("-", "_")
    return f"{name}_Step" if name in _TAKEN or hasattr(builtins, name) else name


def _literal(text: str) -> str:
    return '"' + "".join('\\"' if character == '"' else repr(character)[1:-1] for character in text) + '"'


def _text(text: str) -> str:
    """A literal that is broken at line ends and between words, to be read in a cell."""
    pieces = re.findall(r"[^\n]{0,90}(?:\n|\Z)|[^\n]{1,90} |[^\n]{90}", text)
    literals = [_literal(piece) for piece in pieces if piece]
    return literals[0] if len(literals) == 1 else "\n".join(["(", *(f"        {one}" for one in literals), "    )"])
