"""The built-in tools."""

import hashlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, model_validator

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import edits
from adwnb.agents.builtin.files import WorktreeFile
from adwnb.agents.builtin.tools import LONGEST_RESULT, Tool, ToolError, ToolResult
from adwnb.agents.commands import argument_text
from adwnb.agents.functions import Function
from adwnb.schema.masking import masked_in
from adwnb.schema.text import clip

_LONGEST_OUTPUT = 16_000
_LONGEST_COMMAND_BYTES = 120_000  # Linux passes no argument over 128 KiB
_PAGE = LONGEST_RESULT - 1000


class _Arguments(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_means_left_out(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}


class Bash(_Arguments):
    command: str = Field(min_length=1)


class ReadFile(_Arguments):
    path: str
    offset: int = Field(default=1, description="The first line, counted from 1")
    limit: int = Field(default=2000, gt=0, description="The most lines")


class EditFile(_Arguments):
    path: str
    old: str = Field(min_length=1, description="The exact text to replace")
    new: str
    replace_all: bool = False


class WriteFile(_Arguments):
    path: str
    content: str


def bash(turn: Turn, arguments: Bash) -> ToolResult:
    if "\0" in arguments.command or len(arguments.command.encode()) > _LONGEST_COMMAND_BYTES:
        raise ToolError("The command is too long or holds a NUL character. Use write_file for large texts.")
    if markers := masked_in(arguments.command):
        raise _masked(next(iter(markers)))
    done = turn.host.shell(arguments.command)
    text = clip(done.output.rstrip(), _LONGEST_OUTPUT)
    return ToolResult(f"{text}\n[{done.ending}]".lstrip("\n"), done.ok)


def read_file(turn: Turn, arguments: ReadFile) -> ToolResult:
    text = WorktreeFile(turn.worktree, arguments.path).text()
    if not text:
        return ToolResult("[The file is empty.]")
    lines = text.removesuffix("\n").split("\n")
    first = max(arguments.offset, 1)
    if first > len(lines):
        raise ToolError(f"{arguments.path} ends at line {len(lines)}.")
    page = "\n".join(lines[first - 1 : first - 1 + arguments.limit])
    if len(page) > _PAGE:
        page = page[:_PAGE].rpartition("\n")[0] or clip(lines[first - 1], _PAGE)
    last = first + page.count("\n")
    if last < len(lines):
        return ToolResult(f"{page}\n[Lines {first} to {last} of {len(lines)}. Read on with offset={last + 1}.]")
    return ToolResult(page + "\n" * text.endswith("\n"))


def edit_file(turn: Turn, arguments: EditFile) -> ToolResult:
    def edited(file: WorktreeFile) -> bytes:
        data = file.read()
        return edits.replace(data, _as_in(data, arguments.old), _as_in(data, arguments.new), arguments.replace_all)

    _write_once(turn, arguments.path, edited)
    return ToolResult(f"Edited {arguments.path}.")


def write_file(turn: Turn, arguments: WriteFile) -> ToolResult:
    def rewritten(file: WorktreeFile) -> bytes:
        data = file.read(missing_ok=True)
        return edits.rewrite(data, _as_in(data, arguments.content))

    _write_once(turn, arguments.path, rewritten)
    return ToolResult(f"Wrote {arguments.path}.")


def _as_in(data: bytes, text: str) -> str:
    """The model saw the file masked. A secret that the file holds stays in it, and none enters another."""
    for marker, value in masked_in(text).items():
        if value.encode(errors="replace") in data:
            text = text.replace(marker, value)
        elif marker.encode() not in data:
            raise _masked(marker)
    return text


def _masked(marker: str) -> ToolError:
    return ToolError(
        f"{marker} stands for a secret, so nothing was done. Only edit_file and write_file take it, and only for "
        "a file that holds it already. Have the code read the value from its environment."
    )


def _write_once(turn: Turn, path: str, make: Callable[[WorktreeFile], bytes]) -> None:
    """Note the file's digests before writing, so that a resumed call can tell whether the write happened."""
    file = WorktreeFile(turn.worktree, path)
    present = hashlib.sha256(file.read(missing_ok=True)).hexdigest()
    call = len(turn.conversation.messages)  # each result lengthens the history, and each reply clears the note
    noted = turn.conversation.recall("writing")
    if noted and noted["call"] == call and present != noted["before"]:
        if present != noted["after"]:
            raise ToolError(f"The run was interrupted in this call, and {path} has changed since. Read it again.")
        return
    content = make(file)
    turn.conversation.remember(writing={"call": call, "before": present, "after": hashlib.sha256(content).hexdigest()})
    file.write(content)


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "bash",
            "Run a command in a fresh shell at the repository's root. It has no input and a time limit, and "
            "background processes end with it. Of long output you get the head and tail.",
            Bash,
            bash,
        ),
        Tool(
            "read_file", "Read a text file, or some of its lines.", ReadFile, read_file, modifies=False, repeatable=True
        ),
        Tool(
            "edit_file",
            "Replace text in a file. `old` must match exactly one place, unless `replace_all` is set.",
            EditFile,
            edit_file,
            edits=True,
            repeatable=True,
        ),
        Tool(
            "write_file",
            "Create a file and its folders, or replace all of a file.",
            WriteFile,
            write_file,
            edits=True,
            repeatable=True,
        ),
    )
}


def with_functions(functions: Mapping[str, Function]) -> dict[str, Tool]:
    """The built-in tools, and the user's own."""
    return TOOLS | {
        name: Tool(
            name,
            own.description,
            own.arguments,
            partial(_call_function, own),
            edits=own.modifies,
            modifies=own.modifies,
            repeatable=not own.modifies,
        )
        for name, own in functions.items()
    }


def _call_function(function: Function, turn: Turn, arguments: BaseModel) -> ToolResult:
    try:
        return ToolResult(argument_text(function.call(arguments)) or "Done.")
    except (Exception, SystemExit) as error:
        raise ToolError(f"{type(error).__name__}: {error}") from None
