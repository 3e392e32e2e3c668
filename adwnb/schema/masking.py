"""Keeping the secret values that this process knows out of whatever it stores, shows or sends."""

import json
import re
from collections.abc import Iterable

MARKER = re.compile(r"\[secret:[\w.]+\]")

# Each dictionary is replaced whole, since displays read them from other threads.
_values: dict[str, str] = {}
"""By marker."""
_markers: dict[str, str] = {}
"""By each way in which a value may be spelt."""


def hide(secrets: Iterable[tuple[str, str]]) -> None:
    """Mask these values, each given with its name, from now on."""
    global _values, _markers
    values, markers = dict(_values), dict(_markers)
    for name, value in secrets:
        if value not in markers:
            marker, number = f"[secret:{name}]", 1
            while marker in values:
                marker = f"[secret:{name}.{(number := number + 1)}]"
            values[marker] = value
            markers |= dict.fromkeys(_spellings(value), marker)
    _values, _markers = values, markers


def mask(text: str) -> str:
    """`text` with a marker for each secret. JSON stays valid, and masking twice changes nothing."""
    markers = _markers
    if not (found := [spelling for spelling in markers if spelling in text]):
        return text
    pattern = "|".join([MARKER.pattern, *map(re.escape, sorted(found, key=len, reverse=True))])
    return re.sub(pattern, lambda match: markers.get(match[0], match[0]), text)


def unmask(text: str, *, in_json: bool = False) -> str:
    """The reverse, for a user's own settings and code, which must work as they were written."""
    for marker, value in masked_in(text).items():
        text = text.replace(marker, _escaped(value) if in_json else value)
    return text


def masked_in(text: str) -> dict[str, str]:
    """The value behind each marker in `text` that stands for one."""
    return {marker: _values[marker] for marker in MARKER.findall(text) if marker in _values}


def without_unfinished_secret(text: str) -> str:
    """Streamed text, less an end that the next piece may complete to a secret."""
    sizes = (size for value in _values.values() for size in range(1, len(value)) if text.endswith(value[:size]))
    return text[: len(text) - max(sizes, default=0)]


def _spellings(value: str) -> set[str]:
    """As it is, in JSON, and in JSON within JSON, as a tool call's arguments are."""
    once = {_escaped(value), json.dumps(value)[1:-1]}
    return {value, *once, *map(_escaped, once)}


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
