"""Having an agent pick the flow for a task, or write one."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field, model_validator

from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.engine.run import Run
from adwnb.engine.start import start
from adwnb.flows.catalogue import Catalogue, InvalidFlow
from adwnb.flows.flow import Flow
from adwnb.flows.rules import faults_of
from adwnb.journal.files import replace_file
from adwnb.schema.envelopes import Envelope
from adwnb.schema.gates import GateReport, RunView
from adwnb.schema.results import Result
from adwnb.schema.text import one_line

_CORRECTIONS = 3


class Choice(Envelope):
    summary: str = Field(default="", description="May be left out")
    type: str = Field(
        default="task",
        validation_alias=AliasChoices("type", "task_type", "kind", "issue_class"),
        description="chore, bug, feature or spike",
    )
    flow: str | dict[str, Any] = Field(
        validation_alias=AliasChoices("flow", "new_flow", "template", "flow_name", "name"),
        description="The name of a listed flow, or a whole new flow",
    )
    why: str = Field(default="", validation_alias=AliasChoices("why", "reason", "rationale"), description="A sentence")

    @model_validator(mode="before")
    @classmethod
    def _take_flow_as_meant(cls, values: Any) -> Any:
        """Models also answer with the bare flow, or with its JSON in a string; a correction would be money wasted."""
        if not isinstance(values, dict):
            return values
        values = {key.lower(): value for key, value in values.items() if value is not None}
        if "steps" in values and "flow" not in values:
            keys = "schema", "name", "description", "steps", "limits"
            values["flow"] = {key: values[key] for key in keys if key in values}
        elif isinstance(text := values.get("flow"), str):
            values["flow"] = text.strip()
            with suppress(ValueError):
                values["flow"] = json.loads(text)
        return values


class Composition(Result):
    """`flow` is what `--workflow` takes: a name, or the path of the new flow."""

    type: str
    flow: str
    why: str
    definition: dict[str, Any]

    def __str__(self) -> str:
        return f"Type: {one_line(self.type)}\nFlow: {self.flow}\nWhy: {one_line(self.why, 1000)}"

    def _repr_html_(self) -> str:
        from adwnb.ui.html import render

        return render("flow", flow=Flow.model_validate(self.definition), composition=self)


def compose(task: str | int | Run, repo: str | Path = ".", *, new: bool = False, **options: Any) -> Composition:
    """Have an agent choose or write the flow for a task, or for that of a run. It takes a phase's options.

    A task gets a run of its own for this, so asking again is free unless `new` is set.
    """
    run = task if isinstance(task, Run) else start(task, repo=repo, workflow="compose", new=new, baseline=False)
    composition = choose_flow(run, **{"name": "compose", **options})
    if run is not task:
        run.finish(reason=f"Chose the flow {composition.definition['name']}.")
    return composition


@phase(kind="agent", owner="planner", description="Pick the flow that suits the task, or write a new one")
def choose_flow(ph: Phase) -> Composition:
    catalogue, sets = Catalogue(ph.run.repo), list(ph.config.checks)
    usable: dict[str, Flow] = {}
    for name in catalogue.names():
        with suppress(InvalidFlow):
            usable[name] = catalogue.load(name, sets)

    def flow_rules(choice: Choice, run: RunView) -> GateReport:
        report, flow = GateReport("flow_rules"), choice.flow
        if isinstance(flow, str) and flow not in catalogue.names():
            return report.check(flow, False, f"F001: There is no such flow. There are: {', '.join(usable) or 'none'}.")
        for fault in catalogue.faults(flow, sets) if isinstance(flow, str) else faults_of(flow, sets):
            report.check(fault.step or "flow", False, f"{fault.code}: {fault.message}")
        return report if report.items else report.check("flow", True)

    listed = "\n".join(f"- {name}: {flow.description} ({flow.outline})" for name, flow in usable.items())
    arguments = ph.task, listed or "None.", ", ".join(sets) or "none"
    choice = ph.call("/compose", *arguments, output_type=Choice, gates=[flow_rules], retries=_CORRECTIONS)
    if isinstance(choice.flow, str):
        reference, definition = choice.flow, catalogue.load(choice.flow, sets).as_written()
    else:
        path, definition = ph.run.folder / "flows" / f"{choice.flow['name']}.json", choice.flow
        replace_file(path, json.dumps(definition, indent=2, ensure_ascii=False) + "\n")
        reference = str(path)
    return Composition(type=choice.type, flow=reference, why=choice.why or choice.summary, definition=definition)
