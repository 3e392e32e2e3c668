"""From tasks to the runs that they mean. Whatever can be wrong with a list is found here, before anything runs."""

import ast
import json
from contextlib import suppress
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from adwnb.headless.batch.tasks import Task
from adwnb.headless.notebooks import Workflow
from adwnb.journal.runs import checked_run_id
from adwnb.schema.base import Frozen
from adwnb.schema.config import Approvals
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.names import digest
from adwnb.ui.displays import current_display

_KINDS = {bool: "true or false", int: "a whole number", float: "a number such as 1.5", list: "JSON", dict: "JSON"}


class Job(Frozen):
    run_id: str
    task: str
    parameters: dict[str, Any]
    approvals: Approvals
    workflow: Workflow


class Done(Frozen):
    """`error` is what stopped a job, where its run's journal does not tell."""

    run_id: str
    error: str = ""


def jobs_of(tasks: list[Task], workflow: Workflow, approvals: Approvals, name: str) -> list[Job]:
    defaults = _defaults(workflow)
    jobs: dict[str, Job] = {}
    for task in tasks:
        values = _parameters(task, defaults, workflow.name)
        if (asked := values.pop("approvals", approvals)) not in get_args(Approvals):
            raise UsageError(f"{task.place}: approvals must be 'ask' or 'auto', not {asked!r}.")
        named = values.pop("run_id", None)
        derived = "b" + digest(name, workflow.name, task.text, values)[:11]
        run_id = checked_run_id(named or derived)
        job = Job(run_id=run_id, task=task.text, parameters=values, approvals=asked, workflow=workflow)
        if (first := jobs.setdefault(run_id, job)) != job:
            raise UsageError(f"{task.place}: an earlier row is run {run_id} too. Give each its own run_id.")
        if first is not job:
            current_display().notice(f"{task.place} repeats an earlier task, which runs once.", "warning")
    return list(jobs.values())


def _parameters(task: Task, defaults: dict[str, object], workflow: str) -> dict[str, Any]:
    known = {name.casefold(): name for name in defaults}
    values = {}
    for column, value in task.values.items():
        name = column if column in defaults else known.get(column.casefold())
        if name is None:
            raise UsageError(f"{task.place}: {workflow} has no parameter {column!r}. {suggest(column, defaults)}")
        if value is not None:
            values[name] = _typed(value, type(defaults[name]), f"{task.place}: {name}")
    return values


def _typed(value: object, kind: type, place: str) -> Any:
    """A cell is text, unless the parameter's default says otherwise. So `007` stays as it is."""
    try:
        if kind in (list, dict) and isinstance(value, str):
            return TypeAdapter(kind).validate_json(value)
        if kind is str and type(value) is int:
            return str(value)
        return json.loads(json.dumps(TypeAdapter(kind).validate_python(value) if kind in _KINDS else value))
    except (ValidationError, TypeError):
        raise UsageError(f"{place} must be {_KINDS.get(kind, 'plain data')}, not {value!r}.") from None


def _defaults(workflow: Workflow) -> dict[str, object]:
    """What a column may set, with the notebook's value where that is a literal."""
    from IPython.core.inputtransformer2 import TransformerManager

    cells = json.loads(workflow.notebook)["cells"]
    source = next("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
    try:
        statements = ast.parse(TransformerManager().transform_cell(source)).body
    except SyntaxError as error:
        raise UsageError(f"The parameters cell of {workflow.name} is not Python: {error}.") from None
    defaults: dict[str, object] = {"run_id": None, "approvals": None}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                defaults[name] = None
                with suppress(ValueError, TypeError):
                    defaults[name] = ast.literal_eval(value)
    return {name: value for name, value in defaults.items() if name not in ("task", "repo")}
