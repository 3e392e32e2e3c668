"""Lending a CLI a copy of the user's login, for as long as it runs."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from adwnb.schema.masking import hide

_RENEWABLE = re.compile(r"token$|^access$|^refresh$|^expires|^last_refresh$", re.IGNORECASE)
_SECRET = re.compile(r"token$|^access$|^refresh$|key$", re.IGNORECASE)
_TOKEN = re.compile(r"[\w.:+/=~#-]+")
_SHORTEST_SECRET = 16


@contextmanager
def lent(logins: Mapping[str, Path], state: Path) -> Iterator[None]:
    copies = {}
    for name, original in logins.items():
        if (login := _read(original)) is not None:
            hide(("LOGIN", secret) for secret in _secrets(login))
            (state / name).parent.mkdir(parents=True, exist_ok=True)
            _write(state / name, login)
            copies[name] = original, login
    try:
        yield
    finally:
        for name, (original, login) in copies.items():
            copy = state / name
            if copy.resolve() != state.resolve() / name:
                continue
            # A refresh token works once, so the user would be logged out if the new one were dropped.
            renewed = _renewed(login, _read(copy))
            if renewed != login and _read(original) == login:
                _write(original.resolve(), renewed)
            copy.unlink(missing_ok=True)


def _renewed(old: Any, new: Any, key: str = "") -> Any:
    """Only tokens and their dates come back: a login file can also name a command for the CLI to run."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: _renewed(value, new.get(name), name) for name, value in old.items()}
    is_token = isinstance(new, str | int | float) and _TOKEN.fullmatch(str(new))
    return new if is_token and _RENEWABLE.search(key) else old


def _secrets(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _secrets(inner, name)
    elif isinstance(value, str) and _SECRET.search(key) and len(value) >= _SHORTEST_SECRET:
        yield value


def _read(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else None
    return None


def _write(path: Path, login: Any) -> None:
    """Whole or not at all, and for its owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False, encoding="utf-8") as file:
        json.dump(login, file, indent=2)
    Path(file.name).replace(path)
