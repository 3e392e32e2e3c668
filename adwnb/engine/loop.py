"""The one bounded loop behind fixing, rework after review and requested changes."""

from collections.abc import Callable
from typing import Protocol, TypeVar


class Verdict(Protocol):
    @property
    def passed(self) -> bool: ...


V = TypeVar("V", bound=Verdict)


def improve(judge: Callable[[], V], repair: Callable[[V], object], rounds: int) -> V:
    """Judge, and repair up to `rounds` times. The last repair is judged too."""
    verdict = judge()
    for _ in range(rounds):
        if verdict.passed:
            break
        repair(verdict)
        verdict = judge()
    return verdict
