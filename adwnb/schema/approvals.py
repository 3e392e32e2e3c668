"""A question to a person, and the answer."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from adwnb.schema.base import Frozen, now
from adwnb.schema.errors import Rejected
from adwnb.schema.results import Evidence, Result

Choice = Literal["approve", "revise", "reject"]
Subject = Literal["plan", "diff", "question"]


class Request(Frozen):
    """What a person is asked to decide: one exact `text` (Markdown), or one exact `tree`."""

    id: str
    run_id: str
    subject: Subject
    prompt: str
    text: str = ""
    tree: str = ""
    failing: list[str] = Field(default=[], description="Tests that fail on the base commit, to be ticked off")
    # Derived from `tree` for display, and not stored.
    diff: str = Field(default="", exclude=True)
    evidence: list[Evidence] = Field(default=[], exclude=True)
    stale: list[Evidence] = Field(default=[], exclude=True)


class Decision(Frozen):
    choice: Choice
    note: str = ""
    by: str
    via: str = Field(description="widget, terminal, cli or auto")
    edited_plan: str | None = None
    known_failures: list[str] = Field(default=[], description="Those of the request's `failing` that may go on failing")
    at: datetime = Field(default_factory=now)

    @property
    def passed(self) -> bool:
        return self.choice == "approve"

    def unless_rejected(self) -> Self:
        if self.choice == "reject":
            raise Rejected(f"{str(self).rstrip('.')}.", by_person=True)
        return self

    def __str__(self) -> str:
        verb = {"approve": "Approved", "revise": "Changes requested", "reject": "Rejected"}[self.choice]
        return f"{verb} by {self.by}" + (f": {self.note}" if self.note else "")


class Feedback(Frozen):
    """A person's request for changes, as an agent gets it."""

    requested_changes: str
    plan_as_edited: str | None = None


class Approval(Result):
    """A decision on the run's diff."""

    decision: Decision

    @property
    def passed(self) -> bool:
        return self.decision.passed

    def evidence(self) -> Evidence:
        return Evidence(kind="approval", tree=self.tree, holds=self.passed, note=self.text())

    def text(self) -> str:
        return str(self.decision)
