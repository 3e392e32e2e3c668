"""Whether a valid tool call is carried out: a dry run skips it, or a person is asked."""

import difflib
import json
from typing import Any

from adwnb.agents.backend import Turn
from adwnb.schema.errors import Rejected
from adwnb.schema.text import clip, code_block, one_line

_SKIPPED = (
    "This is a dry run, so the call was noted and not carried out. Nothing has changed. Do not repeat or verify it: "
    "make the other calls that the task needs, then answer as if they had worked."
)


def skip(turn: Turn, tool: str, arguments: dict[str, Any]) -> str:
    """Show a call instead of making it, and return what the model is told."""
    shown = "\n".join(text if "\n" in text else f"{name}: {text}" for name, text in _parts(tool, arguments).items())
    turn.host.notice(f"Dry run: would call {tool}\n{clip(shown, 20_000)}")
    line = one_line(f"{tool} {next(iter(arguments.values()), '')}", 80)
    turn.conversation.remember(skipped=(turn.conversation.recall("skipped") or {}) | {_position(turn): line})
    return _SKIPPED


def objection(turn: Turn, tool: str, arguments: dict[str, Any]) -> str | None:
    """Ask a person about this exact call. Returns what the model is told if they want something else."""
    text = "\n\n".join(f"`{name}`\n\n{code_block(text)}" for name, text in _parts(tool, arguments).items())
    prompt = f"Let /{turn.command.name} call {tool}?"
    decision = turn.host.ask(f"{tool}-{_position(turn)}", prompt, text or "It has no arguments.")
    if decision.choice == "reject":
        raise Rejected(f"{str(decision).rstrip('.')} (asked about a call of {tool}).", by_person=True)
    return (
        None if decision.passed else f"A person did not allow this call, so it was not run. They say: {decision.note}"
    )


def _position(turn: Turn) -> str:
    """The same for a call that is resumed, and for no other. Endpoints reuse call ids."""
    return f"{len(turn.conversation.usages)}.{len(turn.conversation.messages)}"


def _parts(tool: str, arguments: dict[str, Any]) -> dict[str, str]:
    parts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()}
    if tool == "edit_file":
        old, new = parts.pop("old").split("\n"), parts.pop("new").split("\n")
        parts["change"] = "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=len(old)))[3:])
    return parts
