"""Which backend answers, and with which model."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec

from adwnb.agents.backend import Backend
from adwnb.agents.cli.adapter import Adapter
from adwnb.agents.cli.runner import CliBackend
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


def _cli(adapter: str) -> Backend:
    return CliBackend(getattr(import_module(f"adwnb.agents.cli.{adapter.lower()}"), adapter))


BACKENDS: dict[str, Callable[[], Backend]] = {
    "openai": _openai,
    "local": _local,
    **{adapter.lower(): partial(_cli, adapter) for adapter in ("Claude", "OpenCode", "Pi", "Codex")},
}
ENTRY_POINTS = "adwnb.backends"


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


def load_backend(config: Config, name: str | None = None) -> Backend:
    """The main backend, unless another is named."""
    name = name or backend_name(config)
    if name in BACKENDS:
        return BACKENDS[name]()
    _require_known(name)
    try:
        made = entry_points(group=ENTRY_POINTS)[name].load()
        backend: Backend = CliBackend(made) if isinstance(made, type) and issubclass(made, Adapter) else made()
    except Exception as error:
        raise UsageError(f"The backend {name} cannot be loaded: {error!r}. Reinstall its package.") from error
    return backend


def usable_backend(config: Config, name: str | None = None) -> Backend:
    backend = load_backend(config, name)
    backend.require()
    if isinstance(backend, CliBackend):
        backend.require_policies(config)
    return backend


def require_backends(config: Config) -> dict[str, Backend]:
    """Every backend that the settings call on, the main one first."""
    for name in config.models.of:
        _require_known(name)
    return {name: usable_backend(config, name) for name in (backend_name(config), *config.backends.values())}


def _require_known(name: str) -> None:
    if name not in BACKENDS and name not in (others := entry_points(group=ENTRY_POINTS).names):
        raise UsageError(f"Unknown backend {name!r}. {suggest(name, [*BACKENDS, *others])}")


def choose_model(
    config: Config, backend: Backend, command: Command, asked: str | None, name: str | None = None
) -> tuple[str, Tier | None]:
    """The model's name, and its tier unless it was asked for by name. The call beats the command, and that the set."""
    marked = command.model and _CLAUDE_CODE_TIERS.get(command.model, command.model)
    choice = asked or marked or config.model_set
    # On the ladder only `build` names a lower tier, and a cheap reviewer would undo the point of it.
    if choice == "ladder" or (config.model_set == "ladder" and command.name == "review" and choice == "light"):
        choice = "base"
    for tier in TIERS:
        if choice == tier:
            return model_of(config, backend, tier, name), tier
    return choice, None


def model_of(config: Config, backend: Backend, tier: Tier, name: str | None = None) -> str:
    """`name` is the backend's, if it may not be the main one. One backend's model names mean nothing to another."""
    name = name or config.backend
    named: str | None = getattr(config.models.of.get(name or ""), tier, None)
    if name == config.backend:
        named = named or getattr(config.models, tier)
    return named or backend.default_models[tier]
