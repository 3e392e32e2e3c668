"""From a task to a tested, reviewed branch, with coding agents, in a notebook."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adwnb import gates as gates
    from adwnb.analysis.history import history as history
    from adwnb.api import *  # noqa: F403
    from adwnb.headless.batch.running import batch as batch


def __getattr__(name: str) -> Any:
    """Load the engine on first use, so that `import adwnb` and short commands stay quick."""
    if name == "gates":
        return import_module("adwnb.gates")
    if name == "batch":
        return import_module("adwnb.headless.batch.running").batch
    if name == "history":
        return import_module("adwnb.analysis.history").history
    if not name.startswith("_") and name in (api := import_module("adwnb.api")).__all__:
        return getattr(api, name)
    raise AttributeError(f"module 'adwnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*import_module("adwnb.api").__all__, "batch", "gates", "history"]
