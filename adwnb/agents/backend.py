"""What the engine asks of a backend, and what it lends one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from adwnb.agents.commands import Command
from adwnb.agents.functions import Function
from adwnb.journal.conversation import Conversation, Message
from adwnb.schema.approvals import Decision
from adwnb.schema.checks import CheckResult
from adwnb.schema.config import Config, Tier
from adwnb.schema.output import Output
from adwnb.schema.usage import Usage
from adwnb.workspace.shell import Shell


class Host(Protocol):
    """The run, as a backend may use it."""

    dry_run: bool
    functions: Mapping[str, Function]
    """The user's own tools."""

    @property
    def workshell(self) -> Shell:
        """The worktree's shell, to start a program of the backend's own inside the sandbox."""

    @property
    def private_folder(self) -> Path:
        """The run's folder on this machine, which agents cannot read and which is never shared."""

    def ask(self, key: str, prompt: str, text: str) -> Decision:
        """Have a person decide, once for each `key` of this call. Raises `Paused` when nobody is there."""

    def before_model_call(self) -> None:
        """Raise `Failed` if the budget, the turn limit or the time is spent."""

    def record_reply(self, usage: Usage, message: Message | None = None, **notes: Any) -> None:
        """Store a model call: its cost, with a message for the history or with notes for `Conversation.recall`."""

    def record_tool(self, name: str, detail: str, ok: bool, seconds: float) -> None: ...

    def show_text(self, text: str) -> None:
        """Show the next piece of what the model is writing."""

    def show_tool(self, name: str, detail: str) -> None:
        """Show what is being done now."""

    def notice(self, text: str) -> None:
        """Tell the person something that stays on the screen."""

    def shell(self, command: str, seconds: float | None = None) -> Output:
        """Run a command in the worktree. Its output is bounded, and no process outlives it."""

    def check(self, only: Sequence[str] = (), seconds: float | None = None, command: str | None = None) -> CheckResult:
        """Run the default check set, `only` some test ids of it, or a `command` in its place. It is not evidence."""

    def files(self) -> list[str]:
        """Every path in the tree at the start of this call."""

    def changed_files(self) -> list[str]:
        """What this call has changed so far."""

    def diff(self) -> str:
        """The whole change of the run so far."""

    def roll_back(self) -> None:
        """Put the worktree back to where this call began."""


@dataclass(frozen=True)
class Turn:
    """One prompt to answer. It is the last user message of `conversation`, rendered from the fields before it."""

    run_id: str
    task: str
    command: Command
    arguments: Sequence[str]
    previous: BaseModel | None
    instructions: str
    output_type: type[BaseModel]
    model: str
    config: Config
    worktree: Path
    conversation: Conversation
    host: Host
    repo: Path | None = None
    """The user's checkout, which unlike the worktree has the remotes."""
    tier: Tier | None = None
    """None if the model was asked for by name."""


class Backend(Protocol):
    @property
    def default_models(self) -> Mapping[Tier, str]: ...

    def require(self) -> None:
        """Raise `UsageError`, naming the fix, if this backend cannot work here. It is quick and calls no model."""

    def respond(self, turn: Turn) -> None:
        """Work until `turn.conversation.answer` is there, going on from whatever the conversation has stored.

        Raises `Failed` when the provider or the machine stops it.
        """
