"""The list of waiting runs, as text, as HTML, and with buttons where someone can click them."""

from dataclasses import dataclass

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.schema.state import State
from adwnb.schema.text import printable, title
from adwnb.schema.wording import plural
from adwnb.ui.displays import current_display


@dataclass(frozen=True)
class Waiting:
    state: State
    request: Request
    ballot: Ballot
    way_on: str

    @property
    def run_id(self) -> str:
        return self.state.run_id

    @property
    def next_step(self) -> str:
        if self.ballot.read():
            return f"A cell that waits for this goes on by itself. Otherwise run that cell again, or {self.way_on}."
        return f"From a terminal: `adwnb approve {self.run_id}` (or `revise`, `reject`), then {self.way_on}."

    def html(self, among: int = 1) -> str:
        from adwnb.ui.html import render

        return render("inbox", waiting=self, request=self.request, decision=self.ballot.read(), among=among)

    def __str__(self) -> str:
        asked = self.ballot.read() or self.request.prompt
        return printable(f"Run {self.run_id}: {title(self.state.task)}\n  {asked}\n  {self.next_step}")


class Inbox(tuple[Waiting, ...]):
    @property
    def headline(self) -> str:
        return f"{plural(len(self), 'run')} waiting." if self else "No run waits for a decision."

    def __repr__(self) -> str:
        return "\n".join([self.headline, *map(str, self)])

    def _ipython_display_(self) -> None:
        from adwnb.ui.approval import ApprovalWidget
        from adwnb.ui.outputs import Slot

        display = current_display()
        display.notice(self.headline)
        for waiting in self:
            card = Slot()

            def draw(waiting: Waiting = waiting, card: Slot = card) -> None:
                card.show(waiting.html(len(self)), str(waiting))

            draw()
            if display.attended and not waiting.ballot.read():
                ApprovalWidget(waiting.request, waiting.ballot).offer(draw)
