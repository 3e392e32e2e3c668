"""A stand-in for one repository's GitHub API, on loopback, with faults to order."""

import re
import threading
from collections.abc import Sequence
from itertools import count
from typing import Any, Self
from urllib.parse import unquote

from adwnb.github.markdown import LONGEST_BODY
from adwnb.github.values import Json
from adwnb.schema.base import now
from adwnb.testing.github_server import Exchange, GitHubServer, Refusal


class FakeGitHub(GitHubServer):
    """`issues`, `pulls`, and the lists in `comments`, are by number, and hold GitHub's own JSON.

    The token is `login`'s. A login that ends in `[bot]` is an app, as in GitHub Actions.
    """

    def __init__(self, slug: str = "acme/calc", login: str = "github-actions[bot]", page_size: int = 3) -> None:
        super().__init__(page_size)
        self.slug, self.login, self.default_branch = slug, login, "trunk"
        self.writers = {"maintainer"}
        self.issues: dict[int, Json] = {}
        self.pulls: dict[int, Json] = {}
        self.comments: dict[int, list[Json]] = {}
        self.reviews: dict[int, list[Json]] = {}
        self.review_comments: dict[int, list[Json]] = {}
        self.parents: dict[int, int] = {}
        self._ids, self._numbers = count(1001), count(1)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def env(self) -> dict[str, str]:
        return {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": self.token, "GITHUB_REPOSITORY": self.slug}

    def add_issue(
        self, title: str, body: str | None = None, labels: Sequence[str] = (), author: str = "maintainer"
    ) -> int:
        """Returns its number."""
        number = next(self._numbers)
        fields = {"number": number, "title": title, "state": "open", "labels": [{"name": name} for name in labels]}
        self.issues[number] = self._post(author, body, **fields, html_url=f"{self.url}/{self.slug}/issues/{number}")
        self.comments[number] = []
        return number

    def add_comment(self, number: int, author: str, body: str) -> Json:
        self.comments[number].append(comment := self._post(author, body))
        return comment

    def add_pull(self, title: str, head: str, base: str = "trunk", body: str = "", author: str = "maintainer") -> int:
        number = next(self._numbers)
        fields = {"number": number, "title": title, "state": "open", "head": {"ref": head}, "base": {"ref": base}}
        self.pulls[number] = self._post(author, body, **fields, html_url=f"{self.url}/{self.slug}/pull/{number}")
        self.comments[number], self.reviews[number], self.review_comments[number] = [], [], []
        return number

    def add_review(
        self, number: int, author: str, body: str, state: str = "COMMENTED", on: Sequence[tuple[str, int, str]] = ()
    ) -> None:
        """`on` has a path, a line and a text for each comment on a line."""
        self.reviews[number].append(review := self._post(author, body, state=state))
        del review["created_at"], review["updated_at"]
        for path, line, text in on:
            place = {"path": path, "line": line, "original_line": line, "pull_request_review_id": review["id"]}
            self.review_comments[number].append(self._post(author, text, **place))

    def answer(self, request: Exchange) -> Any:
        if len(request.body.get("body", "")) > LONGEST_BODY:
            raise Refusal(422, "Body is too long (maximum is 65536 characters)")
        if request.path == "/user":
            if self.login.endswith("[bot]"):
                raise Refusal(403, "Resource not accessible by integration")
            return {"login": self.login}
        if not (inside := re.fullmatch(f"/repos/{re.escape(self.slug)}(/.*)?", request.path, re.I)):
            raise KeyError(request.path)
        match [int(part) if part.isdigit() else unquote(part) for part in (inside[1] or "").split("/")[1:]]:
            case []:
                return {"default_branch": self.default_branch}
            case ["collaborators", login, "permission"]:
                return {"permission": "write" if login in self.writers else "read"}
            case ["issues", *rest]:
                return self._about_issues(request, [request.verb, *rest])
            case ["pulls", *rest]:
                return self._about_pulls(request, [request.verb, *rest])
        raise KeyError(request.path)

    def _about_issues(self, request: Exchange, route: list[str | int]) -> Any:
        body, query = request.body, request.query
        issues = self.issues | {number: _as_issue(pull) for number, pull in self.pulls.items()}
        match route:
            case ["GET"]:
                wanted = [{"name": name} for name in query.get("labels", "").split(",") if name]
                return [i for i in _listed(issues, query) if all(label in i["labels"] for label in wanted)]
            case ["POST"]:
                return self.issues[self.add_issue(body["title"], body["body"], body["labels"], self.login)]
            case ["GET", int(number)]:
                return issues[number]
            case ["GET", int(number), "parent"]:
                return issues[self.parents[number]]
            case ["GET", int(number), "comments"]:
                return self.comments[number]
            case ["POST", int(number), "comments"]:
                return self.add_comment(number, self.login, body["body"])
            case ["PATCH", "comments", int(wanted_id)]:
                comment = {c["id"]: c for comments in self.comments.values() for c in comments}[wanted_id]
                comment.update(body=body["body"], updated_at=now().isoformat())
                return comment
        raise KeyError(request.path)

    def _about_pulls(self, request: Exchange, route: list[str | int]) -> Any:
        body, head = request.body, request.query.get("head", "").partition(":")[2]
        match route:
            case ["GET"]:
                return [pull for pull in _listed(self.pulls, request.query) if head in ("", pull["head"]["ref"])]
            case ["POST"]:
                if any(pull["head"]["ref"] == body["head"] for pull in _listed(self.pulls, {})):
                    raise Refusal(422, f"A pull request already exists for {body['head']}.")
                return self.pulls[self.add_pull(**body, author=self.login)]
            case ["PATCH", int(number)]:
                self.pulls[number].update(body)
                return self.pulls[number]
            case ["GET", int(number), "reviews"]:
                return self.reviews[number]
            case ["GET", int(number), "comments"]:
                return self.review_comments[number]
        raise KeyError(request.path)

    def _post(self, author: str, body: str | None, **fields: object) -> Json:
        user, at = {"login": author, "type": "Bot" if author.endswith("[bot]") else "User"}, now().isoformat()
        return {"id": next(self._ids), "user": user, "body": body, "created_at": at, "updated_at": at, **fields}


def _listed(items: dict[int, Json], query: dict[str, str]) -> list[Json]:
    numbers = sorted(items, reverse=query.get("direction") != "asc")
    return [items[number] for number in numbers if query.get("state", "open") in ("all", items[number]["state"])]


def _as_issue(pull: Json) -> Json:
    shared = {name: value for name, value in pull.items() if name not in ("head", "base")}
    return shared | {"labels": [], "pull_request": {"url": pull["html_url"]}}
