"""All that is particular to one agent CLI: how to start it, and how to read what it prints."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adwnb.agents.cli.events import Event
from adwnb.schema.config import Tier
from adwnb.schema.errors import UsageError


@dataclass(frozen=True)
class Job:
    """One start of the CLI, in the worktree and with the prompt on standard input."""

    model: str
    worktree: Path
    state: Path
    """For the CLI's settings and sessions. Its path is the same throughout a conversation."""
    session: str | None
    """The session to continue, whose files are in `state`."""
    tools: frozenset[str]
    """Which of `bash`, `read_file`, `edit_file` and `write_file` the model may have. It gets no other kind."""
    read_only: bool
    sandboxed: bool
    """Whether adwnb's sandbox is around the CLI, which then cannot start one of its own."""
    headers: Mapping[str, str]
    """For each request to the model, so that a gateway can tell runs and commands apart."""
    memory: dict[str, Any] = field(default_factory=dict)
    """The parser's own JSON, such as totals so far. It is kept with the session, and is empty in a new one."""


@dataclass(frozen=True)
class Launch:
    """`arguments` follow the program's name. `files` are written into the state folder, and hold no secret."""

    arguments: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)


class Adapter(ABC):
    """A new one is made for each start of the CLI, so its parser may keep state."""

    name: str
    """The backend's, and the program's."""
    install: str
    """The command that installs it."""
    session_files: Sequence[str] = ("**/*",)
    """Globs of what must be kept of the state folder to continue a session."""
    needed_tools: Sequence[str] = ()
    """Those that it cannot do without, so that a project which denies one is refused before the run."""

    @property
    @abstractmethod
    def default_models(self) -> Mapping[Tier, str]: ...

    def locate(self) -> Path:
        """The program. Raises `UsageError`, naming the fix, if it cannot work here."""
        if (program := shutil.which(self.name)) is None:
            raise UsageError(f"The backend {self.name} needs `{self.name}` on PATH. Install it: {self.install}")
        return Path(program).absolute()

    @abstractmethod
    def credentials(self, model: str) -> Sequence[str]:
        """Names or globs of the variables that the CLI gets from the user's environment."""

    def logins(self) -> Mapping[str, Path]:
        """The user's JSON login files, by their place in the state folder. Those that exist are lent to the CLI."""
        return {}

    @abstractmethod
    def launch(self, job: Job) -> Launch: ...

    @abstractmethod
    def parse(self, line: dict[str, Any], job: Job) -> Iterable[Event]:
        """What one JSON line of standard output means."""
