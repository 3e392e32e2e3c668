"""The files of a package. A broken one is an error with its name and position."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import yaml
from pydantic import BaseModel, RootModel, ValidationError, model_validator

from adwnb.schema.base import Frozen
from adwnb.schema.config_file import describe
from adwnb.schema.errors import UsageError

M = TypeVar("M", bound=BaseModel)


class About(Frozen):
    """`package.json`"""

    name: str = ""
    description: str = ""


class Metadata(Frozen, extra="allow"):
    workflow_path: str = "workflow.json"
    messages: dict[str, str] = {}
    """By language, a catalogue's file or folder."""


class PromptMessage(Frozen):
    role: Literal["system", "developer", "user", "assistant"]
    content: str


class Prompt(Frozen):
    messages: list[PromptMessage] = []
    model: str | None = None

    @model_validator(mode="after")
    def _leaves_something_to_answer(self) -> Self:
        if [message.role for message in self.messages if message.role in ("user", "assistant")][-1:] == ["assistant"]:
            raise ValueError("the messages end with the assistant's. Add a user message after it")
        return self


class Policies(Frozen):
    modifying_tools: list[str] = []


class Messages(RootModel[dict[str, Any]]):
    """Texts by their keys."""


class Reader:
    def __init__(self) -> None:
        self.paths: list[Path] = []

    def read(self, kind: type[M], path: Path) -> M:
        self.paths.append(path)
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            return kind.model_validate((yaml.safe_load(text) or {}) if path.suffix == ".yml" else json.loads(text))
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}.") from None
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
            place = f"{path}:{mark.line + 1}:{mark.column + 1}" if mark else path
            raise UsageError(f"{place}: not valid YAML: {problem}.") from None
        except ValidationError as error:
            raise UsageError(f"{path}: {describe(error)}.") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}: {error}.") from None

    def optional(self, kind: type[M], *paths: Path) -> M:
        """The first that exists, or else the defaults."""
        return next((self.read(kind, path) for path in paths if path.is_file()), None) or kind()

    def catalogues(self, folder: Path, named: Mapping[str, str]) -> dict[str, dict[str, Any]]:
        places = {path.stem.removeprefix("messages_"): path for path in folder.glob("messages_*.json")}
        places |= {path.stem: path for path in folder.glob("messages/*") if path.is_dir() or path.suffix == ".json"}
        places |= {language: folder / place for language, place in named.items()}
        return {
            language_key(language): {
                key: text
                for path in (sorted(place.glob("*.json")) if place.is_dir() else [place])
                for key, text in self.read(Messages, path).root.items()
            }
            for language, place in sorted(places.items())
        }


def language_key(language: str) -> str:
    """`pt-BR` and `pt_BR.UTF-8` are one language."""
    return language.strip().partition(".")[0].lower().replace("-", "_")
