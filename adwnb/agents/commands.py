"""Slash commands: Markdown prompts, found by name in the project or among the built-in ones."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import get_args

from pydantic_core import to_jsonable_python

from adwnb.agents.front_matter import Setting, split_front_matter
from adwnb.schema.bundled import COMMANDS
from adwnb.schema.config import Effort
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.names import digest
from adwnb.schema.results import LABELS, Result

PROJECT_FOLDERS = ("commands", ".opencode/command", ".opencode/commands", ".claude/commands")

_TOOL_SPELLINGS = {
    "bash": ("bash", "shell"),
    "read_file": ("read_file", "read"),
    "edit_file": ("edit_file", "edit", "multiedit"),
    "write_file": ("write_file", "write"),
}
BUILTIN_TOOLS = tuple(_TOOL_SPELLINGS)


@dataclass(frozen=True)
class Command:
    name: str
    body: str = ""
    description: str = ""
    arguments: tuple[str, ...] = ()
    """Names for the arguments, in order. An optional one ends in `?`."""
    model: str | None = None
    tools: tuple[str, ...] | None = None
    """None allows every tool."""
    writes: tuple[str, ...] | None = None
    """Globs of what the agent may change. None sets no limit."""
    builtin: bool = False
    effort: Effort | None = None

    @property
    def read_only(self) -> bool:
        return self.writes == ()

    @property
    def fingerprint(self) -> str:
        """Built-in commands count by name, so that an upgrade of adwnb does not redo finished phases."""
        # Only what is set counts, so that a release may add a setting.
        given = {one.name: getattr(self, one.name) for one in fields(self) if getattr(self, one.name) != one.default}
        return "builtin" if self.builtin else digest(given)

    def render(self, arguments: Sequence[object]) -> str:
        """The prompt with its placeholders filled in one pass, so that an argument's own `$1` stays text."""
        if not self.body.strip():
            raise UsageError(f"/{self.name} has no prompt: its file is empty, or holds only front matter. Write one.")
        texts = [argument_text(argument) for argument in arguments]
        if missing := [name for name in self.arguments[len(texts) :] if not name.endswith("?")]:
            raise UsageError(f"/{self.name} lacks {', '.join(missing)}. It takes: {' '.join(self.arguments)}.")
        together = ("\n\n" if any("\n" in text for text in texts) else " ").join(texts)
        positions = {str(number): number - 1 for number in range(1, 10)}
        positions |= {name.removesuffix("?"): index for index, name in enumerate(self.arguments)}
        values = {name: texts[index] if index < len(texts) else "" for name, index in positions.items()}
        values["ARGUMENTS"] = together
        names = "|".join(re.escape(name) for name in sorted(values, key=len, reverse=True))
        placeholder = rf"\$({names})(?:(?<=\d)(?!\d)|\b)"
        prompt, filled = re.subn(placeholder, lambda match: values[match[1]], self.body)
        return prompt if filled or not texts else f"{prompt}\n\n{together}"


def argument_text(argument: object) -> str:
    """Text as it is, and structured values as JSON."""
    if argument is None:
        return ""
    value = to_jsonable_python(argument, exclude=LABELS if isinstance(argument, Result) else None, fallback=str)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Commands:
    """The commands of one repository. Files are read on every look-up, so an edit counts at once."""

    def __init__(self, repo: Path) -> None:
        self._repo = repo

    def get(self, name: str) -> Command:
        name = name.strip().removeprefix("/")
        files = self._files()
        if name not in files:
            hint = suggest(f"/{name}", (f"/{known}" for known in files))
            raise UsageError(f"Unknown command /{name}. {hint} To add it, write commands/{name}.md.")
        return _load(name, files[name])

    def all(self) -> list[Command]:
        return [_load(name, path) for name, path in sorted(self._files().items())]

    def _files(self) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for folder in (*(self._repo / name for name in PROJECT_FOLDERS), COMMANDS):
            for path in folder.rglob("*.md"):
                if path.is_file() and path.name != "README.md" and not path.name.startswith("."):
                    files.setdefault(path.relative_to(folder).as_posix().removesuffix(".md"), path)
        return files


def _load(name: str, path: Path) -> Command:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"Cannot read the command file {path}: {error.strerror}.") from None
    settings, body = split_front_matter(text, str(path))
    original = COMMANDS / f"{name}.md"
    command = Command(
        name=name,
        body=body.strip(),
        description=settings["description"].text() if "description" in settings else "",
        arguments=_argument_names(settings["arguments"]) if "arguments" in settings else (),
        model=settings["model"].text() or None if "model" in settings else None,
        tools=_tools(settings["tools"]) if "tools" in settings else None,
        writes=settings["writes"].texts(",") if "writes" in settings else None,
        builtin=path == original,
        effort=settings["effort"].choice(get_args(Effort)) if "effort" in settings else None,
    )
    if command.writes is None and not command.builtin and original.is_file():
        # A project's own /review must not gain the right to write just by leaving the key out.
        return replace(command, writes=_load(name, original).writes)
    return command


def _argument_names(setting: Setting) -> tuple[str, ...]:
    if isinstance(setting.value, list):
        setting = replace(setting, value=[_argument_name(item) for item in setting.value])
    return setting.texts(r"[,\s]+")


def _argument_name(item: object) -> object:
    """Some Claude Code plugins describe each argument as a mapping."""
    if isinstance(item, dict) and "name" in item:
        return f"{item['name']}{'' if item.get('required') else '?'}"
    return item


def _tools(setting: Setting) -> tuple[str, ...] | None:
    if isinstance(setting.value, dict):
        # OpenCode's form: a tool is on unless it is switched off.
        switches = {str(name).lower(): on for name, on in setting.value.items()}
        built_in = tuple(
            tool
            for tool, spellings in _TOOL_SPELLINGS.items()
            if next((switches[name] for name in spellings if name in switches), switches.get("*", True))
        )
        return built_in + _other_tools(str(name) for name, on in setting.value.items() if on)
    written = [item.partition("(")[0] for item in setting.texts(r"[,\s]+(?![^(]*\))")]
    named = {name.lower() for name in written}
    if "*" in named:
        return None
    built_in = tuple(tool for tool, spellings in _TOOL_SPELLINGS.items() if named.intersection(spellings))
    return built_in + _other_tools(written)


def _other_tools(names: Iterable[str]) -> tuple[str, ...]:
    """The user's own functions, or another program's tools, which then match nothing."""
    taken = {"*", *(spelling for spellings in _TOOL_SPELLINGS.values() for spelling in spellings)}
    return tuple(name for name in names if name.lower() not in taken)
