"""One question for the embedded model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Query:
    """`begin` is put into the model's mouth, and the reply is what follows it."""

    system: str
    prompt: str
    temperature: float
    max_tokens: int
    begin: str = ""
    stop: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    schema: dict[str, Any] | None = None


Sample = Callable[[Query, str], str]
"""Gives the reply to a query. The second argument names it: the same name gives the stored reply."""
