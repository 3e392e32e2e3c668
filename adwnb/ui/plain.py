"""The display for when nobody is there: plain lines, and no waiting."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.schema.text import one_line, printable
from adwnb.ui.protocol import Activity, Tone


@dataclass(frozen=True)
class PlainDisplay:
    in_kernel: bool

    @property
    def attended(self) -> bool:
        return False

    def notice(self, text: str, tone: Tone = "info") -> None:
        # A kernel's stdout is a cell's output. A script's belongs to the script.
        print(printable(text), file=sys.stdout if self.in_kernel else sys.stderr, flush=True)

    @contextmanager
    def activity(self, title: str) -> Iterator[Activity]:
        self.notice(title)
        yield _ToolLog(self)

    def ask(self, request: Request, ballot: Ballot) -> None:
        if self.in_kernel:
            from adwnb.ui.outputs import Slot, show_request

            show_request(request, ballot.read(), Slot())


@dataclass(frozen=True)
class _ToolLog:
    display: PlainDisplay

    def text(self, piece: str) -> None:
        """Streamed text would swamp a log; the run's folder keeps the conversation."""

    def tool(self, name: str, detail: str) -> None:
        self.display.notice(f"  {one_line(f'{name} {detail}')}")

    def line(self, label: str, text: str) -> None:
        self.tool(f"{label}:", text)

    def cost(self, spent_usd: float | None, budget_usd: float) -> None:
        """A log gets the total, at the end of the run."""
