"""The settings at the top of a command file."""

import re
from dataclasses import dataclass
from typing import Any, TypeVar

import yaml

from adwnb.schema.errors import UsageError

T = TypeVar("T", bound=str)

_KEYS = ("description", "arguments", "model", "effort", "tools", "writes")
_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*:""", re.MULTILINE)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


@dataclass(frozen=True)
class Setting:
    """The value of one key. `place` is its file and line."""

    key: str
    value: Any
    place: str

    def text(self) -> str:
        if isinstance(self.value, list | dict):
            raise self._error("text")
        return "" if self.value is None else str(self.value).strip()

    def choice(self, choices: tuple[T, ...]) -> T:
        for choice in choices:
            if choice == self.text().lower():
                return choice
        raise self._error(f"one of {', '.join(choices)}")

    def texts(self, separator: str) -> tuple[str, ...]:
        """A list, which may also be written as one line."""
        items = [] if self.value is None else self.value
        if isinstance(items, str):
            inside = items[1:-1] if items.startswith("[") and items.endswith("]") else items
            items = [item.strip("\"' ") for item in re.split(separator, inside)]
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise self._error("a list of texts, such as [a, b]")
        return tuple(item.strip() for item in items if item.strip())

    def _error(self, expected: str) -> UsageError:
        return UsageError(f"{self.place}: `{self.key}` must be {expected}, not {self.value!r}.")


def split_front_matter(text: str, file: str) -> tuple[dict[str, Setting], str]:
    """The settings that adwnb knows, and the prompt after them.

    Each key is read by itself, since files written for other tools often hold lines that are not YAML.
    """
    block = _BLOCK.match(text)
    if not block:
        if text.startswith("---\n") and _KEY.match(text, 4):
            raise UsageError(f"{file}:1: the front matter never ends. Close it with a line of ---.")
        return {}, text
    keys = list(_KEY.finditer(text, *block.span(1)))
    ends = [*(key.start() for key in keys[1:]), block.end(1)]
    settings = {}
    for key, end in zip(keys, ends, strict=False):
        if key[1] in _KEYS:
            line = text.count("\n", 0, key.start()) + 1
            settings[key[1]] = _read(key[1], text[key.end() : end].replace("\xa0", " "), f"{file}:{line}")
    return settings, text[block.end() :]


def _read(key: str, source: str, place: str) -> Setting:
    try:
        value = yaml.safe_load(f"{key}: {source}")[key]
    except (yaml.YAMLError, ValueError) as error:
        # One line such as `Fix: the thing` or `*.md` is not YAML, but it is plain what it means.
        value = source.strip()
        if "\n" in value or _CLOSERS.get(value[:1], "") not in value[1:]:
            problem = getattr(error, "problem", error)
            raise UsageError(f"{place}: `{key}` is not valid YAML ({problem}). Correct it or quote it.") from None
    if key == "description" and isinstance(value, list | dict):
        value = source.strip()
    return Setting(key, value, place)
