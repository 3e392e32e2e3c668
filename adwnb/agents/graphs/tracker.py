"""Where a graph learns of open issues and pull requests."""

from collections.abc import Sequence
from typing import Protocol

from adwnb.agents.backend import Turn


class Tracker(Protocol):
    """Each method gives one line an item, such as `#12 Totals are wrong`."""

    def open_issues(self) -> Sequence[str]: ...

    def open_pull_requests(self) -> Sequence[str]: ...


def tracker_for(turn: Turn) -> Tracker | None:
    """The project's tracker. adwnb has no client for one, so only a `backend.` node of the user's can supply it."""
    return None
