"""A progress bar as lines of text for the run's display, which may be a notebook, a terminal or a log."""

import io
import time
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

STEPS = 10
LONGEST_SILENCE_SECONDS = 10


class Bar(tqdm):  # type: ignore[misc]
    def __init__(self, show: Callable[[str], None], *items: Any, **options: Any) -> None:
        self._show = show
        self._step, self._shown_at = -1, 0.0
        super().__init__(*items, **options | {"file": io.StringIO(), "desc": "", "ncols": 78, "ascii": "-#"})

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        """A log keeps every line, so there are few."""
        step = STEPS * self.n // (self.total or 1)
        if step > self._step or time.monotonic() - self._shown_at > LONGEST_SILENCE_SECONDS:
            self._step, self._shown_at = step, time.monotonic()
            self._show(str(self))
