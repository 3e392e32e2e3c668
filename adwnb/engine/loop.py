"""The one bounded loop behind fixing, rework after review and requested changes."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from adwnb.schema.errors import UsageError


class Judged(Protocol):
    @property
    def passed(self) -> bool: ...


V = TypeVar("V", bound=Judged)


def lowered(limit: int, rounds: int | None) -> int:
    """A caller may ask for fewer rounds than the settings allow, and never gets more."""
    return limit if rounds is None else min(limit, checked_rounds(rounds))


def checked_rounds(rounds: int) -> int:
    if type(rounds) is not int or rounds < 0:
        raise UsageError(f"A number of rounds must be a whole number from 0, not {rounds!r}.")
    return rounds


def improve(judge: Callable[[], V], repair: Callable[[V], object], rounds: int) -> V:
    """Judge, and repair up to `rounds` times. The last repair is judged too."""
    verdict = judge()
    for _ in range(rounds):
        if verdict.passed:
            break
        repair(verdict)
        verdict = judge()
    return verdict
