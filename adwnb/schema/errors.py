"""The ways a run can stop. Each has the exit code and status that the command line gives it."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, ClassVar

from adwnb.schema.masking import mask
from adwnb.schema.text import printable

if TYPE_CHECKING:
    from collections.abc import Iterable

    from adwnb.schema.results import Result


class AdwnbError(Exception):
    """Something to tell the user in a line, with no traceback."""

    exit_code: ClassVar[int] = 3

    def __init__(self, message: str = "") -> None:
        super().__init__(mask(message))

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the stack."""
        return [printable(f"{type(self).__name__}: {self}")]


class Rejected(AdwnbError):
    """Gates, checks, review or a person said no. `result` is the verdict, where there is one."""

    exit_code = 1

    def __init__(self, reason: str, *, by_person: bool = False, result: "Result | None" = None) -> None:
        super().__init__(reason)
        self.by_person = by_person
        self.result = result


class UsageError(AdwnbError):
    """Bad usage, configuration or input."""

    exit_code = 2


class Failed(AdwnbError):
    """The provider, the budget or the machine stopped the run. It can be resumed."""

    exit_code = 3


class Paused(AdwnbError):
    """A person must decide before the run can go on."""

    exit_code = 75


EXIT_CODES = {"accepted": 0, "rejected": Rejected.exit_code, "failed": Failed.exit_code, "waiting": Paused.exit_code}


def exit_code_of(status: str) -> int:
    """A run that has come to no halt has been cut short."""
    return EXIT_CODES.get(status, Failed.exit_code)


def suggest(word: str, known: "Iterable[str]") -> str:
    """The sentence that follows "unknown name": the near names, or else all of them."""
    names = sorted(known)
    if near := get_close_matches(word, names, n=3):
        return f"Did you mean {' or '.join(near)}?"
    return f"The choices are: {', '.join(names)}." if names else "There are none."
