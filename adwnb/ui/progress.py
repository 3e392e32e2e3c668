"""What a live view of a piece of work shows. Recording is cheap; each display draws it at a pace of its own."""

import threading
import time
from dataclasses import dataclass, field

from adwnb.schema.masking import mask, without_unfinished_secret
from adwnb.schema.text import one_line, printable
from adwnb.schema.wording import duration, money, plural

REFRESH_SECONDS = 0.25
_TAIL_CHARACTERS = 600
_TAIL_LINES = 4
_LINES_LOCK = threading.Lock()


@dataclass
class Progress:
    title: str
    current_tool: str = ""
    spending: str = ""
    lines: dict[str, str] = field(default_factory=dict)
    _tools: int = 0
    _streamed: str = ""
    _began: float = field(default_factory=time.monotonic)

    def text(self, piece: str) -> None:
        self._streamed = mask(self._streamed + piece)[-_TAIL_CHARACTERS:]

    def tool(self, name: str, detail: str) -> None:
        self._tools += 1
        self.current_tool = one_line(f"{name} {detail}")
        if not self._streamed.endswith("\n"):
            self.text("\n")

    def line(self, label: str, text: str) -> None:
        with _LINES_LOCK:  # replaced whole, since another thread may be drawing it
            self.lines = self.lines | {label: one_line(text)}

    def cost(self, spent_usd: float | None, budget_usd: float) -> None:
        self.spending = "cost unknown" if spent_usd is None else f"run total {money(spent_usd)} of {money(budget_usd)}"

    @property
    def tail(self) -> list[str]:
        shown = printable(without_unfinished_secret(self._streamed))
        return [line for line in shown.split("\n") if line.strip()][-_TAIL_LINES:]

    @property
    def facts(self) -> str:
        tools = plural(self._tools, "tool call") if self._tools else ""
        return " · ".join(filter(None, (duration(time.monotonic() - self._began), tools, self.spending)))

    def last_line(self, *, finished: bool) -> str:
        return f"{one_line(self.title, 200)} · {'' if finished else 'stopped after '}{self.facts}"
