"""A phase's result as JSON for the journal, and back."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, PydanticSchemaGenerationError, TypeAdapter
from pydantic_core import PydanticSerializationError, to_jsonable_python

from adwnb.schema import approvals, checks, envelopes, output  # noqa: F401 (their classes are looked up by name)
from adwnb.schema.errors import UsageError
from adwnb.schema.events import Stored


def store(value: object, what: str) -> Stored:
    try:
        plain = to_jsonable_python(value)
    except (PydanticSerializationError, UnicodeError) as error:
        message = f"{what} returned something that cannot be stored ({error}). Return a pydantic model or JSON values."
        raise UsageError(message) from None
    return Stored(model=type(value).__name__ if isinstance(value, BaseModel) else None, value=plain)


def load(stored: Stored, annotation: Any = Any) -> Any:
    """A model comes back as its class; other values as `annotation`, the function's return type, describes them."""
    if stored.model:
        return _model_class(stored.model, annotation).model_validate(stored.value)
    try:
        return TypeAdapter(annotation).validate_python(stored.value)
    except (PydanticSchemaGenerationError, ValueError):  # Python does not hold a function to its annotation either
        return stored.value


def _model_class(name: str, annotation: Any) -> type[BaseModel]:
    bases = [cls for cls in getattr(annotation, "__args__", [annotation]) if _is_model(cls)]
    for base in [*bases, BaseModel]:
        # A cell that is run again defines its class again, and the newest is the one in use.
        if found := [cls for cls in _with_subclasses(base) if cls.__name__ == name]:
            return next(
                (cls for cls in reversed(found) if cls.__module__.startswith(("__main__", "adwnb."))), found[-1]
            )
    raise UsageError(f"A stored result is a {name}, and no such class is defined. Run the cell that defines it.")


def _is_model(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, BaseModel)


def _with_subclasses(cls: type[BaseModel]) -> Iterator[type[BaseModel]]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _with_subclasses(subclass)
