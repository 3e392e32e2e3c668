"""Tasks that name an issue: `12`, `#12` or its URL."""

import re
from dataclasses import dataclass

from adwnb.schema.errors import UsageError
from adwnb.schema.events import RunHeading
from adwnb.schema.masking import mask

_NUMBER = re.compile(r"#?([1-9][0-9]{0,9})")
_URL = re.compile(r"https?://(?:www\.)?([^/\s]+)/([\w.-]+/[\w.-]+)/(issues|pull)/([0-9]{1,10})(?:[/?#]\S*)?", re.I)


@dataclass(frozen=True)
class Reference:
    number: int
    host: str | None = None
    slug: str | None = None


def reference_in(task: str) -> Reference | None:
    if match := _NUMBER.fullmatch(task):
        return Reference(int(match[1]))
    if not (match := _URL.fullmatch(task)):
        return None
    if match[3].lower() == "pull":
        raise not_an_issue(int(match[4]))
    return Reference(int(match[4]), match[1].lower(), match[2])


def not_an_issue(number: int) -> UsageError:
    return UsageError(f"#{number} is a pull request, not an issue. `adwnb feedback ID` takes up a review of a run's.")


def has_task(start: RunHeading, task: str) -> bool:
    """Whether `task` names this run's. A value in it may have become a known secret since."""
    if start.issue and (named := reference_in(task.strip())):
        return (
            named.number == start.issue_number and (named.slug or start.issue.slug).lower() == start.issue.slug.lower()
        )
    return mask(task.strip()) in (mask(start.task), mask(start.brief))
