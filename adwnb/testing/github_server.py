"""The HTTP side of the GitHub stand-in: the token, pages and faults."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from adwnb.github.values import Json

Response = tuple[int, dict[str, str], Any]


@dataclass
class Exchange:
    verb: str
    path: str
    query: dict[str, str]
    body: Json
    answer: Any = None


class Refusal(Exception):
    """A status and a message."""


class GitHubServer(ThreadingHTTPServer):
    request_queue_size = 128
    token = "dummy-github-token-0123"

    def __init__(self, page_size: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.page_size = page_size
        self.requests: list[Exchange] = []
        self._turned_away: list[Response] = []
        self._lost: list[str] = []
        self._lock = threading.Lock()

    def fail_after_write(self, path_end: str = "", times: int = 1) -> None:
        """The next writes to a path that ends so go through, and are answered with a 502."""
        self._lost += [path_end] * times

    def fail(self, status: int = 502, times: int = 1) -> None:
        """The next requests are not carried out."""
        self._turned_away += [(status, {}, {"message": "Out of order"})] * times

    def rate_limit(self, seconds: int = 1, times: int = 1, *, secondary: bool = False) -> None:
        used_up = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + seconds)}
        headers = {"Retry-After": str(seconds)} if secondary else used_up
        self._turned_away += [(403, headers, {"message": "API rate limit exceeded"})] * times

    def answer(self, request: Exchange) -> Any:
        """The JSON for a request. Raises `Refusal`, or `KeyError` for what is not there."""
        raise NotImplementedError

    def respond(self, request: Exchange, authorization: str) -> Response:
        with self._lock:
            self.requests.append(request)
            if authorization.partition(" ")[2] != self.token:
                return 401, {}, {"message": "Bad credentials"}
            if self._turned_away:
                return self._turned_away.pop(0)
            try:
                request.answer = json.loads(json.dumps(self.answer(request)))
            except KeyError:
                return 404, {}, {"message": "Not Found"}
            except Refusal as refusal:
                return refusal.args[0], {}, {"message": refusal.args[1]}
            if request.verb == "GET":
                return self._page(request)
            if lost := [end for end in self._lost if request.path.endswith(end)]:
                self._lost.remove(lost[0])
                return 502, {}, {"message": "Bad Gateway"}
            return 201 if request.verb == "POST" else 200, {}, request.answer

    def _page(self, request: Exchange) -> Response:
        if not isinstance(request.answer, list):
            return 200, {}, request.answer
        page = int(request.query.get("page", 1))
        end = page * self.page_size
        link = f'<{self.url}{request.path}?{urlencode({**request.query, "page": page + 1})}>; rel="next"'
        return 200, {"Link": link} if end < len(request.answer) else {}, request.answer[end - self.page_size : end]


class _Handler(BaseHTTPRequestHandler):
    server: GitHubServer

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent."""

    def do_GET(self) -> None:
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Exchange(self.command, url.path, dict(parse_qsl(url.query)), json.loads(sent or "{}"))
        status, headers, data = self.server.respond(request, self.headers.get("Authorization", ""))
        body = json.dumps(data).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_DELETE = do_GET
