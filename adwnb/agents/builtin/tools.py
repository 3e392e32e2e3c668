"""What a tool is, and how one call of it is carried out at most once."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import permission
from adwnb.schema.errors import suggest
from adwnb.schema.text import clip

LONGEST_RESULT = 30_000
_INTERRUPTED = (
    "This call was cut off midway when the run was interrupted, and has not been run again. "
    "It may have done part of its work: check before you repeat it."
)


class ToolError(Exception):
    """A message for the model, which can try something else."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class ToolResult:
    text: str
    ok: bool = True


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    """Its first field is what a person is shown of a call."""
    run: Callable[[Turn, Any], ToolResult]
    edits: bool = False
    """Whether it is kept from read-only commands."""
    modifies: bool = True
    """Whether a dry run skips it."""
    repeatable: bool = False
    """Whether `run` may be called again for a call that was interrupted."""

    def allowed_in(self, turn: Turn) -> bool:
        command = turn.command
        listed = command.tools is None or self.name in command.tools
        return listed and not (self.edits and command.read_only) and turn.config.tools.get(self.name) != "deny"

    def specification(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
        return {"name": self.name, "description": self.description, "parameters": schema}


def run_tool(turn: Turn, tools: Mapping[str, Tool], call: ToolCall) -> str:
    """The result for the model. Whatever the model can get wrong is a result too."""
    started, detail = time.monotonic(), ""
    try:
        tool, arguments = _resolve(turn, tools, call)
        detail = str(next(iter(arguments), ("", ""))[1])[:500]
        if (instead := _instead(turn, tool, arguments)) is not None:
            result = ToolResult(instead, ok=False)
        else:
            started = time.monotonic()  # a person's thinking is not the tool's time
            turn.host.show_tool(tool.name, detail)
            result = _run_once(turn, tool, call, arguments)
    except ToolError as error:
        result = ToolResult(f"Error: {error}", ok=False)
    turn.host.record_tool(call.name, detail, result.ok, time.monotonic() - started)
    return clip(result.text, LONGEST_RESULT)


def _instead(turn: Turn, tool: Tool, arguments: BaseModel) -> str | None:
    """What the model is told, if the call is not to be made."""
    given = arguments.model_dump(mode="json", by_alias=True, exclude_unset=True)
    listed = tool.name in (turn.conversation.recall("modifying_tools") or ())  # by an agent graph's package
    if turn.host.dry_run and (tool.modifies or listed):
        return permission.skip(turn, tool.name, given)
    return permission.objection(turn, tool.name, given) if listed or turn.config.tools.get(tool.name) == "ask" else None


def _run_once(turn: Turn, tool: Tool, call: ToolCall, arguments: BaseModel) -> ToolResult:
    if not tool.repeatable:
        if turn.conversation.recall("started") == call.id:
            raise ToolError(_INTERRUPTED)
        turn.conversation.remember(started=call.id)
    return tool.run(turn, arguments)


def _resolve(turn: Turn, tools: Mapping[str, Tool], call: ToolCall) -> tuple[Tool, BaseModel]:
    if reason := (turn.conversation.recall("refused") or {}).get(call.id):
        raise ToolError(reason)
    tool = tools.get(call.name)
    if tool is None or not tool.allowed_in(turn):
        allowed = [name for name, other in tools.items() if other.allowed_in(turn)]
        why = (
            "This step is read-only." if tool and tool.edits and turn.command.read_only else suggest(call.name, allowed)
        )
        if turn.config.tools.get(call.name) == "deny":
            why = f"The project's settings deny it. {suggest('', allowed)}"
        raise ToolError(f"The tool {call.name} is not available. {why}")
    try:
        return tool, tool.arguments.model_validate_json(call.arguments)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise ToolError(f"Bad arguments for {tool.name}, so nothing was run. {problems}.") from None
