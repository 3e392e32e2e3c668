"""What a run looks like from outside. These are read from its files when asked for, and never stored."""

from collections.abc import Iterator
from typing import Literal

from adwnb.schema.base import Frozen
from adwnb.schema.events import Kind
from adwnb.schema.gates import GateItem
from adwnb.schema.results import Evidence, Shown
from adwnb.schema.state import State
from adwnb.schema.wording import duration, money


class Entry(Frozen):
    """For a tool call, `text` is the arguments, and `output` is None until it has returned."""

    kind: Literal["prompt", "correction", "agent", "tool"]
    text: str
    tool: str = ""
    detail: str = ""
    output: str | None = None

    def __str__(self) -> str:
        return "\n".join(filter(None, [f"[{self.tool or self.kind}] {self.text}", self.output]))


class Exchange(Frozen):
    """One agent call."""

    phase_id: str
    command: str
    model: str
    entries: list[Entry]

    def __str__(self) -> str:
        return "\n\n".join([f"{self.phase_id}: /{self.command} on {self.model}", *map(str, self.entries)])


class Transcript(Shown):
    exchanges: list[Exchange]

    @property
    def entries(self) -> list[Entry]:
        return [entry for exchange in self.exchanges for entry in exchange.entries]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.exchanges)) or "No agent has been called."


class GateRow(Frozen):
    """One gate on one answer. It is `corrected` if it said no, and had nothing against the agent's last answer."""

    phase_id: str
    gate: str
    attempt: int
    outcome: Literal["passed", "corrected", "failed"]
    items: list[GateItem]

    @property
    def note(self) -> str:
        return "; ".join(f"{item.item}: {item.note}" for item in self.items if not item.ok)


class Gates(Shown):
    rows: list[GateRow]

    def __iter__(self) -> Iterator[GateRow]:  # type: ignore[override]
        return iter(self.rows)

    def __getitem__(self, index: int) -> GateRow:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        lines = [f"{row.phase_id}: {row.gate}, answer {row.attempt}: {row.outcome}. {row.note}" for row in self.rows]
        return "\n".join(map(str.rstrip, lines)) or "No gate has judged an answer."


class Span(Frozen):
    """A stretch of time in which one step was at work, or waited for a person."""

    phase_id: str
    owner: str
    kind: Kind
    seconds: float
    waiting: bool
    superseded: bool


class StepRow(Frozen):
    """`seconds` and `cost_usd` include the steps inside it and the forks that it made."""

    phase_id: str
    description: str
    owner: str
    kind: Kind
    depth: int
    status: Literal["done", "running", "waiting", "failed", "rejected"]
    superseded: bool
    inherited: bool
    note: str
    seconds: float
    cost_usd: float | None
    evidence: Evidence | None
    stale: bool


class Timeline(Shown):
    """`edited` are the files with hand edits that no phase has recorded yet."""

    state: State
    steps: list[StepRow]
    spans: list[Span]
    evidence: list[Evidence]
    stale: list[Evidence]
    edited: list[str]
    parent: str | None
    spent_usd: float | None
    budget_usd: float

    def __str__(self) -> str:
        lines = [str(self.state)]
        for step in self.steps:
            status = "superseded" if step.superseded else "inherited" if step.inherited else step.status
            name, took = "  " * step.depth + step.phase_id, duration(step.seconds)
            lines.append(f"  {name:20} {step.owner:9} {status:10} {took:>12} {money(step.cost_usd):>8}")
        lines += [
            f"  {item.kind} ({'stale' if item in self.stale else 'current'}): {item.note}" for item in self.evidence
        ]
        return "\n".join(lines)
