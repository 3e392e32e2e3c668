"""A flow that has passed the rules."""

from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from adwnb.schema.base import Frozen
from adwnb.schema.results import Shown


class Step(Frozen):
    id: str
    type: str
    title: str = ""
    instructions: str = ""
    variant: str = ""
    brainstorm: bool = False
    check: str = ""
    prompt: str = ""

    @property
    def detail(self) -> str:
        return self.variant or self.check or self.prompt or ("brainstorm" if self.brainstorm else "")

    @property
    def done_by(self) -> str:
        return {"check": "code", "ship": "code", "approve": "engineer"}.get(self.type, "agent")


class Limits(Frozen):
    """The defaults are also the most that a flow may ask for."""

    model_config = ConfigDict(alias_generator=to_camel)

    code_strikes: int = 3
    fixer_rounds: int = 2
    review_rounds: int = 3


class Flow(Shown):
    version: int = Field(alias="schema")
    name: str
    description: str
    steps: list[Step]
    limits: Limits = Field(default_factory=Limits)

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_unset=True)

    def latest(self, step: Step, *types: str) -> Step | None:
        """The last step of one of these types before `step`."""
        earlier = self.steps[: self.steps.index(step)]
        return next((other for other in reversed(earlier) if other.type in types), None)

    def returns_to(self, step: Step) -> Step | None:
        """The step that has to put right what `step` finds."""
        if step.type not in ("check", "review", "approve"):
            return None
        return self.latest(step, "implement") or self.latest(step, "analyze", "plan")

    @property
    def has_checks(self) -> bool:
        return any(step.type == "check" for step in self.steps)

    @property
    def outline(self) -> str:
        return " > ".join(step.id for step in self.steps)

    def __str__(self) -> str:
        return f"{self.name}: {self.description}\n{self.outline}"

    def _repr_html_(self) -> str:
        from adwnb.ui.html import render

        return render("flow", flow=self)
