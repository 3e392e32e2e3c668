"""What the contract suite must know of each backend. A new one adds a row, and records its streams."""

from collections.abc import Callable
from dataclasses import dataclass

from adwnb.testing import Call, ScriptedModel, call


@dataclass(frozen=True)
class Row:
    shell: Callable[[str], Call]
    """The model's call that runs a command."""
    env: Callable[[ScriptedModel], dict[str, str]] = lambda model: model.env
    """What points the backend at the scripted model."""
    seconds: float = 12
    """Enough to start, and to reach the first tool."""


ROWS = {
    "openai": Row(lambda command: call("bash", command=command), seconds=2),
    "claude": Row(lambda command: call("Bash", command=command), lambda model: model.anthropic_env, seconds=6),
    "codex": Row(lambda command: call("exec_command", cmd=command, yield_time_ms=30_000), seconds=6),
    "pi": Row(lambda command: call("bash", command=command)),
    "opencode": Row(lambda command: call("bash", command=command, description="Run it"), seconds=25),
}
