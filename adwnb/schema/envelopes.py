"""What agents claim, as they end a turn."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from adwnb.schema.base import Frozen
from adwnb.schema.results import LABELS, Evidence, Result
from adwnb.schema.wording import plural

IssueClass = Literal["chore", "bug", "feature"]
ANALYSES = {"generic": "analyze", "reproduce": "reproduce", "diagnose": "diagnose", "spike": "spike"}
"""The command of each variant of analysis."""


def _as_word(value: Any) -> Any:
    """Models write "Bug" or "/bug" for "bug"; a correction for that would be money wasted."""
    return value.strip().lstrip("/").lower() if isinstance(value, str) else value


class Envelope(Result):
    summary: str = Field(description="What you did or found, in a sentence or two")
    status: Annotated[Literal["success", "fail"], BeforeValidator(_as_word)] = "success"
    artifacts: list[str] = Field(default=[], description="Paths of files that you produced")
    notes_for_next_agent: str = ""

    @model_validator(mode="before")
    @classmethod
    def _null_means_left_out(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {name: value for name, value in values.items() if value is not None or name not in optional}

    def details(self) -> dict[str, Any]:
        """The fields beyond the summary that hold something."""
        return self.model_dump(mode="json", exclude={"summary", *LABELS}, exclude_defaults=True)

    def text(self) -> str:
        return "\n".join([self.summary, *(f"{name}: {value}" for name, value in self.details().items())])


class OpenEnvelope(Envelope):
    """For a command whose own fields adwnb does not know: they are kept as they come."""

    model_config = ConfigDict(extra="allow")


class Classification(Envelope):
    issue_class: Annotated[IssueClass, BeforeValidator(_as_word)]

    def text(self) -> str:
        return f"{self.issue_class}: {self.summary}"


class Analysis(Envelope):
    findings: str | list[Any] = Field(default="", description="What you found, as Markdown")


class Answer(Envelope):
    """The reply to `run.ask`. It is for a person, so plain text will do in place of JSON."""

    summary: str = Field(description="Your whole answer, as Markdown")


class Plan(Envelope):
    plan: str = Field(min_length=1, description="The plan, as Markdown")
    estimated_effort: str | float | None = None

    def text(self) -> str:
        return f"{self.summary}\n\n{self.plan}"


def handover(plan: object) -> BaseModel | None:
    """A phase's `plan` argument as an agent gets it. People also write a plan themselves, as text."""
    if isinstance(plan, BaseModel) or plan is None:
        return plan
    return Plan(summary="A plan by the engineer", plan=str(plan)) if plan else None


class Change(Envelope):
    changed_files: list[str] = Field(description="Every file that you added, edited or deleted for this request")
    commit_message: str = ""

    def text(self) -> str:
        return f"{self.summary}\nChanged: {', '.join(self.changed_files) or 'nothing'}"


class Finding(Frozen):
    file: str | None = None
    line: int | None = None
    severity: Annotated[Literal["blocking", "minor"], BeforeValidator(_as_word)]
    summary: str

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{self.severity}: {place + ': ' if place else ''}{self.summary}"


class Review(Envelope):
    approved: bool
    findings: list[Finding] = Field(default=[])

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "blocking"]

    @property
    def passed(self) -> bool:
        return self.approved and not self.blocking

    @property
    def headline(self) -> str:
        return "approved" if self.passed else f"not approved, {plural(len(self.blocking), 'blocking finding')}"

    def evidence(self) -> Evidence:
        return Evidence(kind="review", tree=self.tree, holds=self.passed, note=f"{self.headline}: {self.summary}")

    def text(self) -> str:
        return "\n".join([f"Review {self.headline}: {self.summary}", *(f"  {finding}" for finding in self.findings)])
