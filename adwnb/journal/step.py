"""One execution of a phase, as the journal tells it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from adwnb.schema.approvals import Decision, Request
from adwnb.schema.events import CallStarted, PhaseFinished, PhaseStarted, PhaseStopped, Stored
from adwnb.schema.results import Evidence

HAND_EDIT = "hand_edit"
FEEDBACK = "feedback"


@dataclass(eq=False)
class Step:
    """The fields that end in `_at` are positions in the journal."""

    start: PhaseStarted
    started_at: int
    commit_before: str
    parent: "Step | None"
    cell: str | None
    aside: bool
    replaces: "Step | None"
    end: PhaseFinished | None = None
    ended_at: int = 0
    stop: PhaseStopped | None = None
    wrote_at: int = 0
    superseded: bool = False
    children: "list[Step]" = field(default_factory=list)
    calls: dict[str, CallStarted] = field(default_factory=dict)
    called_at: dict[str, int] = field(default_factory=dict)
    model_calls: int = 0
    memory: dict[str, Stored] = field(default_factory=dict)
    request: Request | None = None
    decisions: dict[str, Decision] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.start.phase_id

    @property
    def name(self) -> str:
        return self.start.name

    @property
    def key(self) -> str:
        return self.start.key

    @property
    def wrote(self) -> bool:
        """Whether it, or a step inside it, changed the tree."""
        return self.wrote_at > 0

    @property
    def waiting(self) -> bool:
        return self.stop is not None and self.stop.status == "waiting"

    @property
    def rejected_by(self) -> str | None:
        return self.end.rejected_by if self.end else None

    @property
    def evidence(self) -> Evidence | None:
        return self.end.evidence if self.end else None

    @property
    def is_hand_edit(self) -> bool:
        return self.start.function == HAND_EDIT

    def has_answered(self, call: CallStarted) -> bool:
        return PurePosixPath(call.conversation).stem in self.memory

    def family(self) -> "Iterator[Step]":
        """This step and all that are inside it."""
        yield self
        for child in self.children:
            yield from child.family()

    def versions(self) -> "Iterator[Step]":
        """This step and those that it has renewed, newest first."""
        yield self
        if self.replaces:
            yield from self.replaces.versions()

    def lineage(self) -> "Iterator[Step]":
        """This step and all that it is inside, innermost first."""
        yield self
        if self.parent:
            yield from self.parent.lineage()
