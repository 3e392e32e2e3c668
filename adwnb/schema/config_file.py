"""Reading the configuration from a checkout."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adwnb.schema.config import TIERS, Config, Models
from adwnb.schema.errors import UsageError
from adwnb.schema.json_file import read_json
from adwnb.schema.steps_file import STEPS_FILE, StepsFile


def load_config(repo: Path) -> Config:
    """The checkout's settings, with the environment's overrides."""
    source, values = _read(repo)
    try:
        config = Config.model_validate(values)
        if (repo / STEPS_FILE).exists():
            source = STEPS_FILE
            config = StepsFile.model_validate(read_json(repo / STEPS_FILE)).beneath(config)
    except ValidationError as error:
        raise UsageError(f"{source}: {describe(error)}") from None
    if backend := os.environ.get("AGENT_CLI_TOOL", "").strip():
        config = config.model_copy(update={"backend": backend})
    if model := os.environ.get("ADWNB_MODEL", "").strip():
        others = {name: tiers for name, tiers in config.models.of.items() if name != config.backend}
        config = config.model_copy(update={"models": Models(**dict.fromkeys(TIERS, model), of=others)})
    return config


def runs_folder(repo: Path) -> Path:
    """Where runs are kept. A run has its own copy of the settings, so a fault in the others does not hide it."""
    try:
        name = _read(repo)[1].get("runs_dir")
    except UsageError:
        name = None
    return repo / Path(name if isinstance(name, str) else "runs").expanduser()


def describe(error: ValidationError) -> str:
    """Each fault with its place, on one line."""
    faults = [(".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")) for e in error.errors()]
    return "; ".join(f"{place}: {message}" if place else message for place, message in faults)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise UsageError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise UsageError(f"{path.name}: {error}") from None


def _read(repo: Path) -> tuple[str, dict[str, Any]]:
    own = repo / "adwnb.toml"
    if own.exists():
        return own.name, read_toml(own)
    return "pyproject.toml, [tool.adwnb]", read_toml(repo / "pyproject.toml").get("tool", {}).get("adwnb", {})
