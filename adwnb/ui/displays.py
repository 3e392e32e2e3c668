"""Choosing the display that suits where the code runs."""

import sys

from adwnb.ui.kernel import current_kernel, runs_from_top
from adwnb.ui.plain import PlainDisplay
from adwnb.ui.protocol import Display


def current_display() -> Display:
    if current_kernel():
        if runs_from_top():
            return PlainDisplay(in_kernel=True)
        from adwnb.ui.notebook import NotebookDisplay

        return NotebookDisplay()
    if all(stream and not stream.closed and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        from adwnb.ui.terminal import TerminalDisplay

        return TerminalDisplay()
    return PlainDisplay(in_kernel=False)
