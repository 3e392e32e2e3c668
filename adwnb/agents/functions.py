"""The user's own Python functions as tools."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from adwnb.agents.commands import BUILTIN_TOOLS
from adwnb.schema.errors import UsageError

F = TypeVar("F", bound=Callable[..., Any])
_MARK = "__adwnb_tool__"


@dataclass(frozen=True)
class Function:
    name: str
    description: str
    arguments: type[BaseModel]
    """Its fields have the parameters' names as aliases, so that `json` or `_x` can be one."""
    modifies: bool
    function: Callable[..., Any]

    def call(self, arguments: BaseModel) -> object:
        fields = type(arguments).model_fields
        return self.function(**{str(fields[key].alias): getattr(arguments, key) for key in arguments.model_fields_set})


@overload
def tool(function: F, /, *, modifies: bool = True) -> F: ...


@overload
def tool(*, modifies: bool = True) -> Callable[[F], F]: ...


def tool(function: F | None = None, /, *, modifies: bool = True) -> F | Callable[[F], F]:
    """Describe a function as a tool for `adw.start(..., tools=[function])`, by its signature and docstring.

    One that `modifies` anything is skipped in a dry run, and kept from read-only commands.
    """

    def decorate(function: F) -> F:
        setattr(function, _MARK, _described(function, modifies))
        return function

    return decorate if function is None else decorate(function)


def by_name(tools: Sequence[Callable[..., Any]]) -> dict[str, Function]:
    """A function without the decorator counts as one that modifies."""
    functions: dict[str, Function] = {}
    for given in tools if isinstance(tools, list | tuple) else [tools]:
        function = getattr(given, _MARK, None) or _described(given, modifies=True)
        if functions.setdefault(function.name, function).function != function.function:
            raise UsageError(f"Two tools are named {function.name}. Rename one.")
    return functions


def _described(function: Any, modifies: bool) -> Function:
    name = getattr(function, "__name__", "")
    if not callable(function) or not re.fullmatch(r"\w{1,64}", name, re.ASCII):
        raise UsageError(f"{function!r} cannot be a tool. Give a function with a name of up to 64 ASCII characters.")
    if name in BUILTIN_TOOLS:
        raise UsageError(f"{name} is a built-in tool. Give your function another name.")
    if inspect.iscoroutinefunction(function):
        raise UsageError(f"The tool {name} is async. Make it a plain function.")
    if not (description := inspect.getdoc(function)):
        raise UsageError(f"The tool {name} needs a docstring, which tells the model what it does.")
    return Function(name, description, _arguments(function, name), modifies, function)


def _arguments(function: Callable[..., Any], name: str) -> type[BaseModel]:
    try:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {f"p{index}": _field(each, name) for index, each in enumerate(parameters)}
        model: type[BaseModel] = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
        model.model_json_schema()
    except (PydanticUserError, NameError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise UsageError(f"The tool {name} has a parameter that JSON cannot give: {cause}.") from None
    return model


def _field(parameter: inspect.Parameter, tool_name: str) -> tuple[Any, Any]:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise UsageError(f"The tool {tool_name} must take each argument by name, and `{parameter}` does not.")
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    return annotation, Field(... if parameter.default is parameter.empty else parameter.default, alias=parameter.name)
