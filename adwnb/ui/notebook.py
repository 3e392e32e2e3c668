"""The display for a person at a notebook."""

import contextvars
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.ui.html import render
from adwnb.ui.outputs import Slot
from adwnb.ui.progress import REFRESH_SECONDS, Progress
from adwnb.ui.protocol import Activity, Tone


class NotebookDisplay:
    @property
    def attended(self) -> bool:
        return True

    def notice(self, text: str, tone: Tone = "info") -> None:
        Slot().show(render("notice", text=text, tone=tone), text)

    @contextmanager
    def activity(self, title: str) -> Iterator[Activity]:
        progress, slot, finished = Progress(title), Slot(), False
        try:
            with _kept_fresh(slot, progress):
                yield progress
            finished = True
        finally:
            line = progress.last_line(finished=finished)
            slot.show(render("notice", text=line, tone="quiet"), line)

    def ask(self, request: Request, ballot: Ballot) -> None:
        from adwnb.ui.approval import ApprovalWidget

        ApprovalWidget(request, ballot).ask()


@contextmanager
def _kept_fresh(slot: Slot, progress: Progress) -> Iterator[None]:
    """Draw from a thread, so that the clock goes on while the cell waits for a model or a command."""
    over = threading.Event()

    def redraw(shown: str) -> None:
        while not over.wait(REFRESH_SECONDS):
            if (html := render("progress", progress=progress)) != shown:
                slot.show(shown := html, progress.title)

    slot.show(first := render("progress", progress=progress), progress.title)
    # The kernel keeps the cell that output belongs to in context variables.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(redraw, first), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
