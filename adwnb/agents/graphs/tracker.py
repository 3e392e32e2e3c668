"""Where a graph learns of open issues and pull requests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from adwnb.agents.backend import Turn
from adwnb.github.client import GitHub, Issue, PullRequest
from adwnb.github.data import as_data
from adwnb.schema.errors import AdwnbError, UsageError
from adwnb.schema.text import one_line

_MOST = 100


class Tracker(Protocol):
    """Each method gives lines for an agent to read, such as `#12 Totals are wrong`."""

    def open_issues(self) -> Sequence[str]: ...

    def open_pull_requests(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class GitHubTracker:
    github: GitHub

    def open_issues(self) -> Sequence[str]:
        return _lines(lambda: self.github.issues(most=_MOST))

    def open_pull_requests(self) -> Sequence[str]:
        return _lines(lambda: self.github.pull_requests(most=_MOST))


def tracker_for(turn: Turn) -> Tracker | None:
    """None without a token, or where the project is not on GitHub."""
    try:
        return GitHubTracker(GitHub.of(turn.repo or turn.worktree))
    except UsageError:
        return None


def _lines(fetch: Callable[[], Sequence[Issue | PullRequest]]) -> list[str]:
    """This is only background, so GitHub being out of reach stops no run."""
    try:
        titles = [f"#{item.number} {one_line(item.title)}" for item in fetch()]
    except AdwnbError as error:
        return [f"Not known: {error}"]
    return as_data("\n".join(titles)).splitlines() if titles else []
