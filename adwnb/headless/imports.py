"""Importing papermill without the parts that take seconds, and that a run does not use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


def load_papermill() -> None:
    # jsonschema loads this grammar, for a format that notebooks do not use, and that takes over a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    with _as_if_missing("pyarrow.fs", "github"):  # its remote stores, which are half of its import
        import_module("papermill")


@contextmanager
def _as_if_missing(*modules: str) -> Iterator[None]:
    hidden: dict[str, Any] = {name: None for name in modules if name not in sys.modules}
    sys.modules.update(hidden)
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
