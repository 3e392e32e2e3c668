"""What a script is made of, and the request that a step answers."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message as Headers
from typing import Any


@dataclass
class Request:
    """`body` is as it was sent, and `headers` ignores case.

    `messages` and `usage` have the form of Chat Completions, whichever API was asked. `usage` is what the answer
    reported, and None if it reported none.
    """

    body: dict[str, Any]
    headers: Headers
    path: str
    messages: list[dict[str, Any]]
    usage: dict[str, Any] | None = None

    @property
    def command(self) -> str:
        return self.headers.get("X-Adwnb-Command", "")

    @property
    def run_id(self) -> str:
        return self.headers.get("X-Adwnb-Run", "")


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` is sent as it is, so it can be broken on purpose."""

    tool: str
    arguments: str


def call(tool: str, /, **arguments: object) -> Call:
    return Call(tool, json.dumps(arguments))


@dataclass(frozen=True)
class Reply:
    """An answer in full detail. With `broken`, the connection closes before the answer ends."""

    text: str = ""
    calls: Sequence[Call] = ()
    finish_reason: str | None = None
    usage: bool = True
    broken: bool = False


@dataclass(frozen=True)
class Fault:
    """An HTTP error. A text `body` becomes the message of an error in OpenAI's form."""

    status: int
    body: str | dict[str, Any] = "Scripted fault"
    headers: Mapping[str, str] = field(default_factory=dict)


Answer = dict[str, Any] | str | Call | list[Call] | Reply | Fault
Step = Answer | Callable[[Request], Answer]


def resolve(step: Step, request: Request) -> Reply | Fault:
    answer = step(request) if callable(step) else step
    if isinstance(answer, Reply | Fault):
        return answer
    if isinstance(answer, dict):
        return Reply(json.dumps(answer))
    if isinstance(answer, str):
        return Reply(answer)
    return Reply(calls=[answer] if isinstance(answer, Call) else list(answer))
