"""What the client returns."""

from datetime import datetime
from typing import Any, Self

from adwnb.schema.base import Frozen

Json = dict[str, Any]


def author_of(data: Json) -> str:
    """GitHub shows a deleted account as `ghost`."""
    return str((data["user"] or {"login": "ghost"})["login"])


class Issue(Frozen):
    number: int
    title: str
    body: str
    labels: list[str]
    author: str
    url: str
    is_pull_request: bool
    state: str

    @classmethod
    def read(cls, data: Json) -> Self:
        return cls(
            number=data["number"],
            title=data["title"],
            body=data.get("body") or "",
            labels=[label if isinstance(label, str) else label["name"] for label in data["labels"]],
            author=author_of(data),
            url=data["html_url"],
            is_pull_request=bool(data.get("pull_request")),
            state=data["state"],
        )


class Comment(Frozen):
    """If it `is_ours`, `key` is the one that it was posted under, and `body` is without the marker."""

    id: int
    author: str
    body: str
    created_at: datetime
    updated_at: datetime
    is_ours: bool
    key: str = ""


class PullRequest(Frozen):
    number: int
    title: str
    url: str
    state: str
    head: str
    body: str

    @classmethod
    def read(cls, data: Json) -> Self:
        head, body = data["head"]["ref"], data["body"] or ""
        return cls(
            number=data["number"], title=data["title"], url=data["html_url"], state=data["state"], head=head, body=body
        )


class Remark(Frozen):
    """Something that a person wrote on a pull request. Its `id` is unique among reviews and both kinds of comment."""

    id: str
    author: str
    body: str
    path: str | None = None
    line: int | None = None
