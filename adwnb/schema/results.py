"""What phases return, and the evidence that a verdict gives."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from pydantic.json_schema import SkipJsonSchema

from adwnb.schema.base import Frozen
from adwnb.schema.text import plain_form
from adwnb.schema.wording import short

EvidenceKind = Literal["check", "review", "approval", "outcome"]


class Evidence(Frozen):
    """One verdict on one exact git tree. `subject` tells verdicts of a kind apart, such as the check set."""

    kind: EvidenceKind
    subject: str = ""
    tree: str
    holds: bool
    note: str = ""
    waivable: bool = False
    """It does not hold, but only for reasons that a person may waive."""


class Shown(Frozen):
    """A value that reads well in a notebook and, through `str`, as plain text."""

    # `adwnb.ui` fills this in, since templates are a layer above.
    to_html: ClassVar[Callable[[Any], str] | None] = None

    def _repr_html_(self) -> str | None:
        return Shown.to_html(self) if Shown.to_html else None

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(plain_form(str(self)))


class Result(Shown):
    """What a phase returns. adwnb labels it with the phase that made it and the tree that the phase left."""

    tree: SkipJsonSchema[str] = ""
    phase_id: SkipJsonSchema[str] = ""

    def evidence(self) -> Evidence | None:
        """What this result proves, if it is a verdict."""
        return None

    def text(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in self if name not in LABELS)

    def __str__(self) -> str:
        label = f"\n({self.phase_id}, tree {short(self.tree)})" if self.tree else ""
        return self.text() + label


LABELS = {"tree", "phase_id"}


class Shipment(Result):
    """The branch that holds the accepted change."""

    branch_name: str
    commit: str
    changed_files: list[str]
    pull_request_url: str | None = None

    def evidence(self) -> Evidence:
        return Evidence(kind="outcome", subject="ship", tree=self.tree, holds=True)

    def text(self) -> str:
        text = f"Shipped to the branch {self.branch_name} at {short(self.commit)}: {', '.join(self.changed_files)}"
        return f"{text}\nPull request: {self.pull_request_url}" if self.pull_request_url else text


class Outcome(Result):
    """An accepted run, with all the evidence for its final tree."""

    run_id: str
    reason: str
    branch_name: str
    proof: list[Evidence]
    cost_usd: float | None

    def evidence(self) -> Evidence:
        return Evidence(kind="outcome", subject="finish", tree=self.tree, holds=True)

    def text(self) -> str:
        lines = [f"  {item.kind}: {item.note}" for item in self.proof]
        return "\n".join([f"Accepted, on the branch {self.branch_name}. {self.reason}", *lines])
