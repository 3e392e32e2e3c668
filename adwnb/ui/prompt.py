"""Asking for a decision at a terminal, while watching for one from elsewhere."""

import os
import select
import sys
import termios
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Choice

POLL_SECONDS = 0.1

_QUESTION = Text.from_markup(
    "[bold green]a[/]pprove, request [bold yellow]c[/]hanges or [bold red]r[/]eject? \\[a/c/r] "
)
_WORDS: dict[Choice, tuple[str, ...]] = {
    "approve": ("a", "approve"),
    "revise": ("c", "changes", "request changes", "revise"),
    "reject": ("r", "reject"),
}


class _DecidedElsewhereError(Exception):
    pass


class Prompt:
    def __init__(self, console: Console, ballot: Ballot, failing: Sequence[str] = ()) -> None:
        self._console, self._ballot, self._failing = console, ballot, failing

    def ask(self) -> None:
        """Cast what the person chooses. Ctrl-C and the end of input cast nothing."""
        # Keys pressed before the question was on the screen are no answer to it.
        _discard_typed()
        try:
            choice = self._choice()
            known = self._known_failures() if choice == "approve" and self._failing else []
            self._ballot.cast(choice, self._note(choice), via="terminal", known_failures=known)
        except (KeyboardInterrupt, EOFError, _DecidedElsewhereError):
            _discard_typed()
            self._console.print()

    def _choice(self) -> Choice:
        while True:
            answer = self._line(_QUESTION).lower()
            for choice, words in _WORDS.items():
                if answer in words:
                    return choice
            self._console.print(Text("Type a, c or r, or press Ctrl-C to decide later.", "dim"))

    def _known_failures(self) -> Sequence[str]:
        numbered = {str(number): test for number, test in enumerate(self._failing, 1)}
        while True:
            answer = self._line(Text("Which tests may go on failing? [numbers, all, or Enter for none] ")).lower()
            words = answer.replace(",", " ").split()
            if answer == "all":
                return self._failing
            if answer == "none" or all(word in numbered for word in words):
                return [test for number, test in numbered.items() if number in words]
            self._console.print(Text(f"Type numbers from 1 to {len(numbered)}.", "dim"))

    def _note(self, choice: Choice) -> str:
        if choice == "reject":
            return self._line(Text("Why? (optional) "))
        note = ""
        while choice == "revise" and not note:
            note = self._line(Text("What should change? "))
        return note

    def _line(self, question: Text) -> str:
        self._console.print(question, end="", soft_wrap=True)
        typed = b""
        while not typed.endswith(b"\n"):
            typed += self._read()
        # The terminal hands over a line at a time, and a pasted note may have several.
        while select.select([sys.stdin], [], [], 0)[0] and question is not _QUESTION:
            typed += self._read()
        return typed.decode(errors="replace").strip()

    def _read(self) -> bytes:
        while not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
            if self._ballot.read():
                raise _DecidedElsewhereError
        # Not `sys.stdin.readline`, whose buffer would hide waiting lines from `select`.
        if typed := os.read(sys.stdin.fileno(), 4096):
            return typed
        raise EOFError


def _discard_typed() -> None:
    if sys.stdin.isatty():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
