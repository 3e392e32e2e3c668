"""`@phase`, which the built-in phases and users' own share."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, get_args

from adwnb.engine.calls.routing import PHASE_NAMES
from adwnb.engine.inspection.background import note_origin
from adwnb.engine.replay.dispatch import dispatch
from adwnb.engine.replay.fingerprints import function_name
from adwnb.engine.replay.invocation import AgentOptions, Definition, Invocation
from adwnb.schema.errors import Rejected, UsageError
from adwnb.schema.events import Kind

if TYPE_CHECKING:
    from adwnb.engine.run import Run

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

_AGENT_OPTIONS = {option.name: option.default for option in fields(AgentOptions)}
_FILLER = {"a", "an", "the", "phase", "step"}


class PhaseFunction(Protocol[R_co]):
    def __call__(self, run: "Run", /, *args: Any, **kwargs: Any) -> R_co: ...


def phase(
    *, kind: Kind, owner: str, description: str, concludes: bool = False, observes: bool = False
) -> Callable[[Callable[..., R]], PhaseFunction[R]]:
    """Make `function(ph, ...)` a phase, to be called as `function(run, ...)`.

    `kind` is "agent", "code" or "engineer" (a person). Every phase also takes `name=` and `redo=`, and `model=`,
    `backend=`, `instructions=`, `gates=` and `retries=` for the agent calls in it. A phase that `concludes` judges
    the whole run, so it runs again when anything has happened since. One that `observes` has no bearing on the run,
    and replays for the same arguments wherever it is called.
    """

    def decorate(function: Callable[..., R]) -> PhaseFunction[R]:
        definition = Definition(function, function_name(function), kind, owner, description, concludes, observes)
        _validate(definition)
        PHASE_NAMES.add(function.__name__)

        @functools.wraps(function)
        def call(run: "Run" = None, /, *args: Any, **kwargs: Any) -> R:  # type: ignore[assignment]
            if not hasattr(run, "session"):
                raise UsageError(f"{function.__name__} takes the run first: {function.__name__}(run, ...).")
            try:
                result: R = dispatch(run, _invocation(definition, args, kwargs))
            except Rejected as rejection:
                note_origin(run.session, rejection.result)
                raise
            note_origin(run.session, result)
            return result

        call.__signature__ = _public_signature(definition)  # type: ignore[attr-defined]
        return call

    return decorate


def _validate(definition: Definition) -> None:
    name = definition.function.__name__
    if definition.kind not in get_args(Kind):
        raise UsageError(f"The phase {name} has the kind {definition.kind!r}. Use agent, code or engineer.")
    if not definition.owner.strip():
        raise UsageError(f"The phase {name} needs an owner: who does its work.")
    if not _words(definition.description) - _words(name) - _FILLER:
        raise UsageError(f"The phase {name} needs a description that says what it does, beyond its name.")
    if not definition.signature.parameters:
        raise UsageError(f"The phase {name} must take `ph` as its first parameter.")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _invocation(definition: Definition, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
    name = definition.function.__name__
    ours = {option: kwargs.pop(option) for option in _options(definition) if option in kwargs}
    key, redo = ours.pop("name", None) or name, ours.pop("redo", False)
    if not isinstance(redo, bool):
        raise UsageError(f"redo must be True or False, not {redo!r}.")
    try:
        arguments = definition.signature.bind(None, *args, **kwargs)
    except TypeError as error:
        raise UsageError(f"{name}: {error}.") from None
    options = AgentOptions(**{option: value for option, value in ours.items() if value is not None})
    return Invocation(definition, key, arguments, options, redo)


def _options(definition: Definition) -> dict[str, Any]:
    """With their defaults. A parameter of the function's own comes before an option of that name."""
    options = {"name": None, "redo": False, **_AGENT_OPTIONS}
    return {name: default for name, default in options.items() if name not in definition.signature.parameters}


def _public_signature(definition: Definition) -> inspect.Signature:
    """What Shift-Tab shows in a notebook."""
    first, *rest = definition.signature.parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    options = [inspect.Parameter(name, keyword, default=default) for name, default in _options(definition).items()]
    parameters = [first.replace(name="run", annotation=first.empty, kind=first.POSITIONAL_ONLY), *rest, *options]
    return definition.signature.replace(parameters=sorted(parameters, key=lambda parameter: parameter.kind))
