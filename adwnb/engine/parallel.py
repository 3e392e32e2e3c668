"""Working on several forks at once, with one view of their progress."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.ui.displays import current_display, displaying
from adwnb.ui.protocol import Activity, Tone

_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class _Strand:
    """The display of one thread. Each new piece of work is also its chance to learn of an interrupt."""

    label: str
    shared: Activity
    interrupted: threading.Event
    attended: bool = False

    def notice(self, text: str, tone: Tone = "info") -> None:
        self.shared.line(self.label, text)

    @contextmanager
    def activity(self, title: str) -> Iterator[Activity]:
        self.tool(title, "")
        yield self
        self._heed_interrupt()  # a command that the interrupt has killed is no verdict

    def ask(self, request: Request, ballot: Ballot) -> None:
        """A fork that needs a person waits, and holds up no other."""

    def text(self, piece: str) -> None:
        """A reply that is under way is being paid for, so it is let in and kept for when the cell runs again."""

    def tool(self, name: str, detail: str) -> None:
        self.line(name, detail)

    def line(self, label: str, text: str) -> None:
        self._heed_interrupt()
        self.shared.line(self.label, f"{label} {text}")

    def cost(self, spent_usd: float | None, budget_usd: float) -> None:
        self.shared.cost(spent_usd, budget_usd)

    def _heed_interrupt(self) -> None:
        if self.interrupted.is_set():
            raise KeyboardInterrupt


def in_parallel(
    title: str, jobs: Mapping[str, Callable[[], object]], stop: Callable[[], None]
) -> dict[str, BaseException]:
    """Run each job in a thread, and return the errors by label. On an interrupt, `stop` ends their commands."""
    errors: dict[str, BaseException] = {}
    interrupted = threading.Event()

    def work(strand: _Strand) -> None:
        try:
            with displaying(strand):
                jobs[strand.label]()
            strand.notice("finished")
        except BaseException as error:
            errors[strand.label] = error
            if not interrupted.is_set():
                strand.notice(f"stopped: {error}")

    with current_display().activity(title) as activity:
        strands = [_Strand(label, activity, interrupted) for label in jobs]
        for strand in strands:
            strand.notice("starting")
        threads = [threading.Thread(target=work, args=(strand,), daemon=True) for strand in strands]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except KeyboardInterrupt:
            interrupted.set()
            stop()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(_SECONDS_TO_STOP / len(threads))
            raise
    return errors
