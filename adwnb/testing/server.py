"""The loopback HTTP server behind the scripted model."""

import json
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from adwnb.testing import anthropic, protocol, responses
from adwnb.testing.steps import Fault, Reply, Request

_APIS = {"/v1/chat/completions": protocol, "/v1/responses": responses, "/v1/messages": anthropic}


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Reply | Fault]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.connections: list[socket.socket] = []

    def server_close(self) -> None:
        """Close kept-alive connections too, or a stopped model would go on answering."""
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        self.server.connections.append(self.connection)
        with suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent."""

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        if not (api := _APIS.get(path)):
            return self._refuse(Fault(404, f"There is nothing at {self.path}"))
        try:
            body = json.loads(data)
        except ValueError:
            return self._refuse(Fault(400, "The body is not JSON"))
        try:
            request = Request(body, self.headers, path, api.messages(body))
        except (ValueError, KeyError, TypeError) as error:
            return self._refuse(Fault(400, f"Invalid history: {error!r}"))
        answer = self.server.answer(request)
        if isinstance(answer, Fault):
            return self._refuse(answer)
        if body.get("stream"):
            events = "".join(map(_server_sent, api.events(request, answer)))
            end = "data: [DONE]\n\n" if api is protocol else "\n"
            return self._send(200, events, {"Content-Type": "text/event-stream"}, end, answer.broken)
        return self._send(200, json.dumps(api.whole(request, answer)), {}, "\n", answer.broken)

    def _refuse(self, fault: Fault) -> None:
        body = {"error": {"message": fault.body}} if isinstance(fault.body, str) else fault.body
        self._send(fault.status, json.dumps(body), fault.headers)

    def _send(self, status: int, body: str, headers: Mapping[str, str], end: str = "", broken: bool = False) -> None:
        self.send_response(status)
        length = str(len(body) + len(end))
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if broken else body + end).encode())
        self.close_connection |= broken


def _server_sent(event: dict[str, Any]) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
