"""A phase's result as JSON for the journal, and back."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, PydanticSchemaGenerationError, TypeAdapter
from pydantic_core import PydanticSerializationError, to_jsonable_python

from adwnb.schema import approvals, checks, envelopes, output  # noqa: F401 (their classes are looked up by name)
from adwnb.schema.errors import UsageError
from adwnb.schema.events import Stored

_INNER_MODEL = "$model"


def store(value: object, what: str) -> Stored:
    try:
        plain = to_jsonable_python(value if isinstance(value, BaseModel) else _tagged(value, what))
    except (PydanticSerializationError, UnicodeError) as error:
        message = f"{what} returned something that cannot be stored ({error}). Return a pydantic model or JSON values."
        raise UsageError(message) from None
    if isinstance(value, BaseModel):
        return Stored(model=type(value).__name__, module=type(value).__module__, value=plain)
    return Stored(value=plain)


def load(stored: Stored, annotation: Any = Any) -> Any:
    """A model comes back as its class; other values as `annotation`, the function's return type, describes them."""
    if stored.model:
        return _model_class(stored, annotation).model_validate(stored.value)
    value = _untagged(stored.value, annotation)
    try:
        return TypeAdapter(annotation).validate_python(value)
    except (PydanticSchemaGenerationError, ValueError):  # Python does not hold a function to its annotation either
        return value


def _tagged(value: object, what: str) -> object:
    """Models in lists and dictionaries keep their class, whether or not the function has a return type."""
    match value:
        case BaseModel():
            return {_INNER_MODEL: store(value, what)}
        case list() | tuple():
            return [_tagged(item, what) for item in value]
        case dict():
            return {key: _tagged(item, what) for key, item in value.items()}
    return value


def _untagged(value: object, annotation: Any) -> object:
    match value:
        case list():
            return [_untagged(item, annotation) for item in value]
        case dict() if list(value) == [_INNER_MODEL]:
            return load(Stored(**value[_INNER_MODEL]), annotation)
        case dict():
            return {key: _untagged(item, annotation) for key, item in value.items()}
    return value


def _model_class(stored: Stored, annotation: Any) -> type[BaseModel]:
    bases = [cls for cls in getattr(annotation, "__args__", [annotation]) if _is_model(cls)]
    for base in [*bases, BaseModel]:
        # A cell that is run again defines its class again, and the newest is the one in use.
        if found := [cls for cls in _with_subclasses(base) if cls.__name__ == stored.model]:
            return ([cls for cls in found if cls.__module__ == stored.module] or found)[-1]
    raise UsageError(f"A stored result is a {stored.model}, and no such class is defined. Run the cell that has it.")


def _is_model(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, BaseModel)


def _with_subclasses(cls: type[BaseModel]) -> Iterator[type[BaseModel]]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _with_subclasses(subclass)
