"""Requests to GitHub's API: which are repeated, how long they wait, and what their errors mean."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from adwnb.github.values import Json
from adwnb.schema.errors import Failed, UsageError
from adwnb.schema.text import one_line
from adwnb.schema.wording import duration

T = TypeVar("T")
PAUSES = (0.2, 1.0, 3.0)
"""Before each further try."""
LONGEST_WAIT = 120.0
"""For rate limits, in all, for one request."""
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')
_FIXES = {
    401: "Set GITHUB_TOKEN to a valid token.",
    403: "Give the token write access to the repository's contents, issues and pull requests.",
    404: "Check the number and the repository, and that the token may see it.",
}


class Refused(UsageError):
    """GitHub understood, and said no."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class _Unanswered(Exception):
    """The request may or may not have been carried out."""


class Transport:
    def __init__(self, url: str, token: str) -> None:
        from github import Auth, Github

        # PyGithub's own retries repeat a POST, and wait for a rate limit without end.
        unhurried: dict[str, Any] = {"retry": 0, "seconds_between_requests": None, "seconds_between_writes": None}
        self._requester = Github(auth=Auth.Token(token), base_url=url, timeout=30, **unhurried).requester
        self._url = url
        self._lock = threading.Lock()  # its one connection holds the request between two calls

    def request(self, verb: str, path: str, body: Json | None = None) -> Any:
        """For what may be done twice."""
        return self._retried(lambda: self._send(verb, path, {}, body))[1]

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        following: dict[str, str] | None = {**query, "per_page": "100"}
        while following:
            link, items = self._retried(lambda: self._send("GET", path, following, None))  # noqa: B023
            yield from items
            match = _NEXT_PAGE.search(link)
            following = dict(parse_qsl(urlsplit(match[1]).query)) if match else None

    def create(self, path: str, body: Json, find: Callable[[], Json | None]) -> Json:
        """POST, and where no answer comes, look with `find` whether it went through before trying again."""
        tried = False

        def attempt() -> Json:
            nonlocal tried
            found, tried = find() if tried else None, True
            return found or self._send("POST", path, {}, body)[1]

        return self._retried(attempt)

    def _retried(self, action: Callable[[], T]) -> T:
        pauses = iter(PAUSES)
        while True:
            try:
                return action()
            except _Unanswered as error:
                if (pause := next(pauses, None)) is None:
                    raise Failed(f"GitHub at {self._url} does not answer ({error}). Try again later.") from None
                time.sleep(pause)

    def _send(self, verb: str, path: str, query: dict[str, str] | None, body: Json | None) -> tuple[str, Any]:
        """The Link header and the data. What a rate limit turned away was not carried out, so it is sent again."""
        waited = 0.0
        while True:
            status, headers, text = self._exchange(verb, path, query, body)
            if (wait := _rate_limit(status, headers, text)) is None:
                return headers.get("link", ""), self._data(f"{verb} {path}", status, text)
            if (waited := waited + wait) > LONGEST_WAIT:
                raise Failed(f"GitHub's rate limit is used up. Try again in {duration(wait)}.")
            time.sleep(wait)

    def _exchange(self, verb: str, path: str, query: Json | None, body: Json | None) -> tuple[int, Json, str]:
        try:
            with self._lock:
                return self._requester.requestJson(verb, path, dict(query or {}), input=body)
        except OSError as error:
            raise _Unanswered(type(error).__name__) from None
        except RuntimeError as error:  # a redirection that PyGithub does not follow
            raise UsageError(f"Check GITHUB_API_URL: {error}") from None

    def _data(self, request: str, status: int, text: str) -> Any:
        if status >= 500:
            raise _Unanswered(f"HTTP {status}")
        try:
            data = json.loads(text or "null")
        except ValueError:
            raise UsageError(f"{self._url} is not GitHub's API (HTTP {status}). Check GITHUB_API_URL.") from None
        if status >= 300:
            said = one_line(_complaint(data), 300).rstrip(".")
            raise Refused(f"GitHub refused {request} ({status}: {said}). {_FIXES.get(status, '')}".strip(), status)
        return data


def _rate_limit(status: int, headers: Mapping[str, str], text: str) -> float | None:
    """The seconds to wait, if this answer is a rate limit."""
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return max(float(headers["retry-after"]), 1)
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
    return 60 if status == 429 or "rate limit" in text.lower() else None


def _complaint(data: object) -> str:
    if not isinstance(data, dict):
        return ""
    details = [(item.get("message") or item) if isinstance(item, dict) else item for item in data.get("errors", [])]
    return "; ".join(map(str, [data.get("message", ""), *details]))
