"""What the engine needs from a screen."""

from contextlib import AbstractContextManager
from typing import Literal, Protocol

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request

Tone = Literal["info", "good", "warning"]


class Activity(Protocol):
    """The live view of one piece of work. Calls are frequent, so they must be cheap."""

    def text(self, piece: str) -> None: ...

    def tool(self, name: str, detail: str) -> None: ...

    def line(self, label: str, text: str) -> None:
        """Say what one of several jobs is doing now."""

    def cost(self, spent_usd: float | None, budget_usd: float) -> None: ...


class Display(Protocol):
    @property
    def attended(self) -> bool:
        """Whether a person is there to answer."""

    def notice(self, text: str, tone: Tone = "info") -> None:
        """Show a line of plain text that stays."""

    def activity(self, title: str) -> AbstractContextManager[Activity]:
        """Show live progress while the block runs. Blocks may nest."""

    def ask(self, request: Request, ballot: Ballot) -> None:
        """Return once `ballot` holds a decision, from here or elsewhere; or without one, if waiting is not possible."""
