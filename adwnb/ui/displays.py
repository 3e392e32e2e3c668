"""Choosing the display that suits where the code runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from adwnb.ui.kernel import current_kernel, runs_from_top
from adwnb.ui.plain import PlainDisplay
from adwnb.ui.protocol import Display

_CHOSEN: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def displaying(display: Display) -> Iterator[None]:
    """Send what this thread shows to `display`."""
    token = _CHOSEN.set(display)
    try:
        yield
    finally:
        _CHOSEN.reset(token)


def current_display() -> Display:
    if chosen := _CHOSEN.get():
        return chosen
    if current_kernel():
        if runs_from_top():
            return PlainDisplay(in_kernel=True)
        from adwnb.ui.notebook import NotebookDisplay

        return NotebookDisplay()
    if all(stream and not stream.closed and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        from adwnb.ui.terminal import TerminalDisplay

        return TerminalDisplay()
    return PlainDisplay(in_kernel=False)
