"""What a CLI's output means, whichever CLI it is."""

from dataclasses import dataclass
from typing import Any

from adwnb.schema.usage import Usage


@dataclass(frozen=True)
class Started:
    session: str


@dataclass(frozen=True)
class Text:
    """The next piece of what the model writes. All that follows the last tool is the answer."""

    text: str


@dataclass(frozen=True)
class ToolStarted:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolEnded:
    id: str
    output: str
    ok: bool = True


@dataclass(frozen=True)
class Used:
    """What was used since the last `Used`, never a running total. With no cost, it is priced from its tokens."""

    usage: Usage


@dataclass(frozen=True)
class Finished:
    """The model has ended its turn. Of this and `Error`, the later decides."""


@dataclass(frozen=True)
class Error:
    """With `session_lost`, the CLI could not find the session to continue, and is started afresh."""

    message: str
    session_lost: bool = False


Event = Started | Text | ToolStarted | ToolEnded | Used | Finished | Error
