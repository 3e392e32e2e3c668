"""Which backend answers, and with which model."""

import os
from collections.abc import Callable
from importlib.util import find_spec

from adwnb.agents.backend import Backend
from adwnb.agents.commands import Command
from adwnb.schema.config import TIERS, Config, Tier
from adwnb.schema.errors import UsageError, suggest

_CLAUDE_CODE_TIERS = {"haiku": "light", "sonnet": "base", "opus": "heavy", "inherit": None}


def _openai() -> Backend:
    from adwnb.agents.builtin import BuiltinBackend

    return BuiltinBackend()


def _local() -> Backend:
    from adwnb.agents.local import LocalBackend

    return LocalBackend()


BACKENDS: dict[str, Callable[[], Backend]] = {"openai": _openai, "local": _local}


def backend_name(config: Config) -> str:
    """The backend that is named, or else the one that this machine is set up for."""
    if config.backend:
        return config.backend
    if os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL"):
        return "openai"
    if find_spec("xllamacpp"):
        return "local"
    raise UsageError(
        "No model is set up. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible endpoint (backend openai), "
        "or install adwnb[local] for the embedded model (backend local)."
    )


def load_backend(config: Config) -> Backend:
    name = backend_name(config)
    if name not in BACKENDS:
        raise UsageError(f"Unknown backend {name!r}. {suggest(name, BACKENDS)}")
    return BACKENDS[name]()


def choose_model(config: Config, backend: Backend, command: Command, asked: str | None) -> tuple[str, Tier | None]:
    """The model's name, and its tier unless it was asked for by name. The call beats the command, and that the set."""
    marked = command.model and _CLAUDE_CODE_TIERS.get(command.model, command.model)
    choice = asked or marked or config.model_set
    # On the ladder only `build` names a lower tier, and a cheap reviewer would undo the point of it.
    if choice == "ladder" or (config.model_set == "ladder" and command.name == "review" and choice == "light"):
        choice = "base"
    for tier in TIERS:
        if choice == tier:
            return model_of(config, backend, tier), tier
    return choice, None


def model_of(config: Config, backend: Backend, tier: Tier) -> str:
    named: str | None = getattr(config.models, tier)
    return named or backend.default_models[tier]
