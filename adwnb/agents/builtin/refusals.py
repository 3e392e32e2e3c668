"""What an endpoint's error means: wait, shorten the history, or stop."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from adwnb.schema.errors import Failed

_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt|model) length"
    r"|input token count|too many (input )?tokens|string_above_max_length",
    re.IGNORECASE,
)
NEEDS_RESPONSES = re.compile(r"v1/responses|responses (api|endpoint)|tools with reasoning_effort", re.IGNORECASE)
_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    402: "Check the account's credit.",
    403: "Check that OPENAI_API_KEY may use this model.",
    404: "Check the model's name ([models] or ADWNB_MODEL), and that OPENAI_BASE_URL ends in /v1 or the like.",
    429: "Check the account's credit.",
}


class TooLong(Exception):
    """The history does not fit the model's context window."""


class Transient(Exception):
    """Trying again may help. `wait` is how long the endpoint asked for; `weight` is how many tries this used up."""

    def __init__(self, reason: str, wait: float | None = None, weight: int = 1) -> None:
        super().__init__(reason)
        self.wait = wait
        self.weight = weight


def refusal(status: int, error: object, headers: Mapping[str, str], what: str) -> Exception:
    """The exception for an HTTP error. `what` names the model and the endpoint."""
    message = error.get("message") or error if isinstance(error, dict) else error
    reason = f"{what} answered {status}: {' '.join(str(message).split())[:400].rstrip('.')}."
    if status == 413 or (status not in (401, 403, 429) and is_too_long(str(error))):
        return TooLong(reason)
    if (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in str(error):
        return Transient(reason, _retry_after(headers.get("retry-after", "")))
    if status in (400, 404) and NEEDS_RESPONSES.search(str(error)):
        return Failed(f"{reason} Check the setting `api`, and that the endpoint has the API that this model needs.")
    return Failed(f"{reason} {_ADVICE.get(status, '')}".strip())


def is_too_long(complaint: str) -> bool:
    return bool(_TOO_LONG.search(complaint))


def _retry_after(value: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None
