"""What a gate sees, and what it reports."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict

from adwnb.schema.base import Frozen
from adwnb.schema.checks import CheckResult


class GateItem(Frozen):
    item: str
    ok: bool
    note: str = ""


class GateReport(BaseModel):
    """One `check` per thing that the gate looked at. The notes of those that fail go back to the agent."""

    model_config = ConfigDict(defer_build=True)

    gate: str = ""
    items: list[GateItem] = []

    def __init__(self, gate: str = "", **values: Any) -> None:
        super().__init__(gate=gate, **values)

    def check(self, item: object, ok: object, note: str = "") -> Self:
        self.items.append(GateItem(item=str(item), ok=bool(ok), note=note))
        return self

    @property
    def violations(self) -> list[GateItem]:
        return [item for item in self.items if not item.ok]

    @property
    def passed(self) -> bool:
        return not self.violations


class RunView(Protocol):
    """The read-only view of a run that gates get."""

    @property
    def id(self) -> str: ...

    @property
    def task(self) -> str: ...

    @property
    def worktree(self) -> Path: ...

    @property
    def changed_files(self) -> list[str]:
        """What git says that this agent call added, edited or deleted."""

    @property
    def renamed_files(self) -> dict[str, str]:
        """The old and new path of each of `changed_files` that only moved."""

    @property
    def earlier_files(self) -> list[str]:
        """What had changed before this call, since the conversation that it continues began."""

    @property
    def follows_hand_edit(self) -> bool:
        """Whether the last change before this call was a person's."""

    def diff(self) -> str:
        """The whole change of the run so far."""

    def run_check(self, command: str | None = None) -> CheckResult:
        """Run the default check set on the present tree, or `command` in the same way."""


Gate = Callable[[Any, RunView], GateReport]
