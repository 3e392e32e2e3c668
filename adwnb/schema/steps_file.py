"""Warden's `.warden/steps.json`, as settings. Keys that only Warden uses are ignored."""

import shlex
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, StringConstraints

from adwnb.schema.base import Frozen
from adwnb.schema.config import Config, Text, Texts
from adwnb.schema.envelopes import ANALYSES, IssueClass

STEPS_FILE = ".warden/steps.json"
_COMMANDS_OF_STEP = {"analyze": tuple(ANALYSES.values()), "plan": get_args(IssueClass)}
_Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class _Command(Frozen):
    run: Text
    seconds: float | None = Field(default=None, gt=0, alias="timeoutSec")
    env: dict[_Variable, str | int] | None = None

    @property
    def line(self) -> str:
        exports = " ".join(f"{name}={shlex.quote(str(value))}" for name, value in (self.env or {}).items())
        return f"export {exports}; {self.run}" if exports else self.run


def _spelt_out(command: Any) -> Any:
    return {"run": command} if isinstance(command, str) else command


_Commands = list[Annotated[_Command, BeforeValidator(_spelt_out)]]


class _Setup(Frozen):
    commands: _Commands = []


class _CheckSet(Frozen):
    commands: _Commands = Field(min_length=1)


class _Agent(Frozen):
    instructions: str | Texts | None = None

    @property
    def notes(self) -> str:
        return "\n".join(self.instructions) if isinstance(self.instructions, list) else self.instructions or ""


class StepsFile(Frozen):
    setup: _Setup = Field(default_factory=_Setup)
    check: dict[str, _CheckSet] = {}
    agent: dict[str, _Agent] = {}

    def beneath(self, config: Config) -> Config:
        """`config`, with what it leaves open filled in from this file."""
        sets = {name: one.commands for name, one in self.check.items() if name not in config.checks}
        setup = [] if "setup" in config.model_fields_set else self.setup.commands
        timeouts: dict[str, float] = {}
        for command in (command for commands in (setup, *sets.values()) for command in commands):
            if command.seconds:
                timeouts[command.line] = max(command.seconds, timeouts.get(command.line, 0))
        notes = {name: a.notes for step, a in self.agent.items() for name in _COMMANDS_OF_STEP.get(step, (step,))}
        filled = {
            "checks": config.checks | {name: [command.line for command in one] for name, one in sets.items()},
            "setup": config.setup or [command.line for command in setup],
            "timeouts": timeouts | config.timeouts,
            "instructions": notes | config.instructions,
        }
        return config.model_copy(update=filled)
