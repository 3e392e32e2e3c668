"""Naming a call's inputs, so that the same ones give the same name in any process."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from adwnb.schema.names import digest
from adwnb.schema.results import LABELS, Result


def fingerprint(value: object) -> str:
    return digest(_plain(value))


def is_built_in(function: object) -> bool:
    return str(getattr(function, "__module__", "")).startswith("adwnb.")


def function_name(function: Callable[..., Any]) -> str:
    """A built-in function counts by its name, so that an upgrade of adwnb rewinds nothing; others by their code."""
    if is_built_in(function):
        return f"adwnb.{function.__name__}"
    return f"{function.__name__}@{digest(_code(function))}"


def _plain(value: object) -> object:
    match value:
        case BaseModel():
            # What a result says counts; which step and tree it came from does not.
            labels = LABELS if isinstance(value, Result) else set()
            defaults = {name: field.default for name, field in type(value).model_fields.items()}
            return {name: _plain(item) for name, item in value if name not in labels and item != defaults.get(name)}
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case set() | frozenset():
            return sorted(fingerprint(item) for item in value)
        case partial():
            return _plain([value.func, value.args, value.keywords])
        case FunctionType():
            return [function_name(value), _enclosed_texts(value)]
    return to_jsonable_python(value, bytes_mode="hex", fallback=_described)


def _described(value: object) -> str:
    """A dataframe's `repr` leaves rows out, and many a `repr` has an address in it."""
    text = value.to_csv() if hasattr(value, "to_csv") and not isinstance(value, type) else repr(value)
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def _enclosed_texts(function: FunctionType) -> list[str]:
    """What tells `tests_pass("a")` from `tests_pass("b")`."""
    with suppress(ValueError):  # a cell that is not filled yet
        return [cell.cell_contents for cell in function.__closure__ or () if isinstance(cell.cell_contents, str)]
    return []


def _code(function: Callable[..., Any]) -> object:
    """Comments and layout do not count. Code that came from no file or cell has only its bytecode."""
    try:
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, SyntaxError):
        return _bytecode(function.__code__)


def _bytecode(code: CodeType) -> object:
    constants = [_bytecode(item) if isinstance(item, CodeType) else _plain(item) for item in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]
