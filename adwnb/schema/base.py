"""The base of every stored value."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Validators are built on first use, which keeps short commands such as `adwnb status` quick.
    model_config = ConfigDict(frozen=True, defer_build=True)


def now() -> datetime:
    return datetime.now(UTC)
