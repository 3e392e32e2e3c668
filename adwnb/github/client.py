"""One repository on GitHub. Whatever adwnb creates there has a hidden marker, so that it is never created twice."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote

from adwnb.github.address import api_url, repository_slug, required_token
from adwnb.github.markdown import LONGEST_BODY, fit
from adwnb.github.transport import Refused, Transport
from adwnb.github.values import Comment, Issue, Json, PullRequest, Remark, author_of
from adwnb.schema.text import one_line

__all__ = ["Comment", "GitHub", "Issue", "PullRequest", "Remark"]

_MARKER = re.compile(r"<!-- adwnb:(\S+) -->\r?\n?")
_ACTIONS = "github-actions[bot]"
_LONGEST_TITLE = 240
_RECENT_ISSUES = 300


class GitHub:
    def __init__(self, transport: Transport, slug: str) -> None:
        self.slug = slug
        self._api, self._repo = transport, f"/repos/{slug}"
        self._writers: dict[str, bool] = {}

    @classmethod
    def of(cls, repo_root: Path, slug: str | None = None) -> "GitHub":
        """The client for a checkout. It makes no request yet."""
        return cls(Transport(api_url(), required_token()), repository_slug(repo_root, slug))

    def default_branch(self) -> str:
        return str(self._api.request("GET", self._repo)["default_branch"])

    def issue(self, number: int) -> Issue:
        return Issue.read(self._api.request("GET", f"{self._repo}/issues/{number}"))

    def parent(self, number: int) -> Issue | None:
        data = self._if_there("GET", f"{self._repo}/issues/{number}/parent", 403, 404, 410)
        return Issue.read(data) if data else None

    def issues(self, label: str | None = None, most: int | None = None) -> list[Issue]:
        """The open ones, oldest first, without pull requests."""
        query = {"state": "open", "direction": "asc"} | ({"labels": label} if label else {})
        found = map(Issue.read, self._api.pages(f"{self._repo}/issues", **query))
        return list(islice((issue for issue in found if not issue.is_pull_request), most))

    def comments(self, number: int) -> list[Comment]:
        return [self._comment(data) for data in self._api.pages(f"{self._repo}/issues/{number}/comments")]

    def can_write(self, login: str) -> bool:
        if login not in self._writers:
            data = self._if_there("GET", f"{self._repo}/collaborators/{quote(login, safe='')}/permission", 404)
            self._writers[login] = data is not None and data["permission"] in ("admin", "write")
        return self._writers[login]

    def upsert_comment(self, number: int, key: str, body: str) -> Comment:
        """Post the one comment of this `key` on an issue or pull request, or edit it in place."""
        path, text = f"{self._repo}/issues/{number}/comments", _marked(key, body)

        def find() -> Json | None:
            return self._with_key(key, self._api.pages(path))

        data = find() or self._api.create(path, {"body": text}, find)
        if data["body"].strip() != text.strip():
            data = self._api.request("PATCH", f"{self._repo}/issues/comments/{data['id']}", {"body": text})
        return self._comment(data)

    def create_issue(self, key: str, title: str, body: str, labels: Sequence[str] = ()) -> Issue:
        """File an issue, unless a recent one has this `key`."""
        path = f"{self._repo}/issues"

        def find() -> Json | None:
            return self._with_key(key, islice(self._api.pages(path, state="all"), _RECENT_ISSUES))

        fields = {"title": one_line(title, _LONGEST_TITLE), "body": _marked(key, body), "labels": list(labels)}
        return Issue.read(find() or self._api.create(path, fields, find))

    def pull_requests(self, most: int | None = None) -> list[PullRequest]:
        """The open ones, newest first."""
        return list(map(PullRequest.read, islice(self._api.pages(f"{self._repo}/pulls", state="open"), most)))

    def pull_request_of(self, key: str, head: str) -> PullRequest | None:
        """That of the branch `head`, even if it is closed, or else the open one that has this `key`."""
        data = self._pull_of(head) or self._with_key(key, self._api.pages(f"{self._repo}/pulls", state="open"))
        return PullRequest.read(data) if data else None

    def open_pull_request(self, key: str, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": head, "base": base, "title": one_line(title, _LONGEST_TITLE), "body": _marked(key, body)}
        try:
            return PullRequest.read(self._api.create(f"{self._repo}/pulls", fields, lambda: self._pull_of(head)))
        except Refused as refusal:
            if refusal.status == 422 and (data := self._pull_of(head)):  # another process was quicker
                return PullRequest.read(data)
            raise

    def describe_pull_request(self, number: int, key: str, body: str) -> None:
        self._api.request("PATCH", f"{self._repo}/pulls/{number}", {"body": _marked(key, body)})

    def remarks(self, number: int) -> list[Remark]:
        """What people with write access have asked for on a pull request: in reviews, on lines and below it."""
        reviews = list(self._api.pages(f"{self._repo}/pulls/{number}/reviews"))
        withheld = {review["id"] for review in reviews if review["state"] in ("PENDING", "DISMISSED")}
        on_lines = self._api.pages(f"{self._repo}/pulls/{number}/comments")
        kinds = {
            "review": [review for review in reviews if review["state"] in ("CHANGES_REQUESTED", "COMMENTED")],
            "line": [data for data in on_lines if data["pull_request_review_id"] not in withheld],
            "comment": list(self._api.pages(f"{self._repo}/issues/{number}/comments")),
        }
        return [
            Remark(id=f"{kind}-{data['id']}", author=author_of(data), body=body, path=data.get("path"), line=line)
            for kind, items in kinds.items()
            for data in items
            for body, line in [((data.get("body") or "").strip(), data.get("line") or data.get("original_line"))]
            if body and not self._key(data) and self.can_write(author_of(data))
        ]

    @cached_property
    def _login(self) -> str | None:
        """None for an app's token, such as that of GitHub Actions, which may not ask."""
        data = self._if_there("GET", "/user", 403)
        return data["login"] if data else None

    def _pull_of(self, head: str) -> Json | None:
        found = self._api.pages(f"{self._repo}/pulls", state="all", head=f"{self.slug.partition('/')[0]}:{head}")
        own = [data for data in found if data["head"]["ref"] == head]
        return min(own, key=lambda data: data["state"] != "open", default=None)

    def _key(self, data: Json) -> str:
        """The key in its marker, if it has one that adwnb can have written, under whichever token."""
        if not (match := _MARKER.match(data.get("body") or "")):
            return ""
        author, is_app = author_of(data), (data["user"] or {}).get("type") == "Bot"
        trusted = author in (_ACTIONS, self._login) or (self._login is None if is_app else self.can_write(author))
        return unquote(match[1]) if trusted else ""

    def _with_key(self, key: str, items: Iterable[Json]) -> Json | None:
        return next((data for data in items if self._key(data) == key), None)

    def _comment(self, data: Json) -> Comment:
        key, body = self._key(data), data.get("body") or ""
        return Comment(
            id=data["id"],
            author=author_of(data),
            body=_MARKER.sub("", body, count=1) if key else body,
            created_at=data["created_at"],
            updated_at=data["updated_at"],
            is_ours=bool(key),
            key=key,
        )

    def _if_there(self, verb: str, path: str, *absent: int) -> Json | None:
        try:
            data: Json = self._api.request(verb, path)
        except Refused as refusal:
            if refusal.status in absent:
                return None
            raise
        return data


def _marked(key: str, body: str) -> str:
    marker = f"<!-- adwnb:{quote(key, safe=':/')} -->\n"
    return marker + fit(body, LONGEST_BODY - len(marker))
