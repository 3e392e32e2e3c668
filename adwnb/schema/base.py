"""The base of every stored value."""

import hashlib
import json
import re
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Validators are built on first use, which keeps short commands such as `adwnb status` quick.
    model_config = ConfigDict(frozen=True, defer_build=True)


def now() -> datetime:
    return datetime.now(UTC)


def digest(*values: object) -> str:
    """A short, stable name for JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def short(tree: str) -> str:
    """A git hash as people read it."""
    return tree[:8]


def slug(name: str) -> str:
    """Any name, made fit to name a file or a step."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:40]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listing(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
