"""A phase function, and one call of it."""

import inspect
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel

from adwnb.engine.replay.fingerprints import fingerprint
from adwnb.journal.step import Step
from adwnb.schema.errors import UsageError
from adwnb.schema.events import Kind
from adwnb.schema.gates import Gate

_NAME = re.compile(r"\w[\w -]{0,63}")


@dataclass(frozen=True)
class Definition:
    """`identity` changes when the function does. A phase that `concludes` judges the run as a whole."""

    function: Callable[..., Any]
    identity: str
    kind: Kind
    owner: str
    description: str
    concludes: bool
    observes: bool

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def returns(self) -> Any:
        with suppress(NameError):
            return get_type_hints(self.function).get("return", Any)
        return Any


@dataclass(frozen=True)
class AgentOptions:
    """What the caller of a phase asks of the agent calls in it."""

    model: str | None = None
    instructions: str = ""
    gates: Sequence[Gate] = ()
    retries: int | None = None
    backend: str | None = None

    def __post_init__(self) -> None:
        if self.retries is not None and (type(self.retries) is not int or self.retries < 0):
            raise UsageError(f"retries must be a whole number from 0, not {self.retries!r}.")
        if not isinstance(self.gates, Sequence) or not all(map(callable, self.gates)):
            raise UsageError("gates must be a list of functions, such as [adw.gates.artifacts_exist].")
        if not isinstance(self.instructions, str) or not isinstance(self.model, str | None):
            raise UsageError("instructions and model must be text.")
        if not isinstance(self.backend, str | None):
            raise UsageError(f"backend must be a backend's name, not {self.backend!r}.")

    def given(self) -> dict[str, Any]:
        """Those that are set, as keyword arguments for another phase."""
        return {name: value for name, value in vars(self).items() if value or value == 0}


@dataclass(frozen=True)
class Invocation:
    definition: Definition
    key: str
    arguments: inspect.BoundArguments
    options: AgentOptions = field(default_factory=AgentOptions)
    redo: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.key, str) or not _NAME.fullmatch(self.key):
            raise UsageError(f"{self.key!r} cannot name a phase. Use up to 64 letters, digits, spaces, - and _.")

    @cached_property
    def inputs(self) -> str:
        return self._fingerprint(self._given)

    def alias(self, result: object) -> str | None:
        """The inputs of this call once its cell has assigned the result to the variable that it passed."""
        if not isinstance(result, BaseModel) or type(result) not in map(type, self._given.values()):
            return None
        return self._fingerprint({k: result if type(v) is type(result) else v for k, v in self._given.items()})

    def equals(self, step: Step) -> bool:
        return step.key == self.key and self.inputs in (step.start.inputs, step.end and step.end.alias)

    @cached_property
    def _given(self) -> dict[str, object]:
        """Arguments at their defaults are left out, so that a release may add a parameter."""
        parameters = self.definition.signature.parameters
        given = list(self.arguments.arguments.items())[1:]
        return {name: value for name, value in given if not _is_default(value, parameters[name].default)}

    def _fingerprint(self, arguments: dict[str, object]) -> str:
        return fingerprint([self.definition.identity, arguments, self.options.given()])


def _is_default(value: object, default: object) -> bool:
    return value is default or (isinstance(value, str) and value == default)
