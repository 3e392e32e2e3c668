"""Finding the envelope in what a model wrote."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_OBJECT_START = re.compile(r'\{\s*+"')
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}]', re.DOTALL)
_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>")
# Each object that never closes costs a pass over the rest of the text.
_MOST_UNCLOSED = 8
_UNCLOSED = "The JSON object never closes: a quote or a brace is missing."


@dataclass(frozen=True)
class _Candidate:
    """Text that begins like a JSON object, with its value or else what is wrong with it."""

    start: int
    end: int
    value: dict[str, Any] | None = None
    problem: str = ""


def strip_thinking(text: str) -> str:
    """`text` without `<think>` blocks, or what precedes a lone closing tag. Tags inside a JSON object are its data."""
    if not _THINK_TAG.search(text):
        return text.strip()
    kept: list[str] = []
    position, opened = 0, None
    for tag in _tags_outside_json(text):
        if not tag[1]:
            opened = tag.start() if opened is None else opened
            continue
        if opened is None:
            kept.clear()
        else:
            kept.append(text[position:opened])
        position, opened = tag.end(), None
    # A tag that opens a line and never closes is thinking that was cut off; in mid-line it is only mentioned.
    cut_off = opened is not None and not text[position:opened].rpartition("\n")[2].strip()
    return "".join([*kept, text[position : opened if cut_off else None]]).strip()


def find_envelope(text: str) -> dict[str, Any]:
    """The last top-level JSON object. The `ValueError` for a reply that has none is written for the model."""
    text = strip_thinking(text)
    problem = ""
    for candidate in reversed(list(_candidates(text))):
        if candidate.value is not None:
            return candidate.value
        problem = problem or candidate.problem
        if '"summary"' in text[candidate.start : candidate.end]:
            break  # This was meant as the envelope, so an earlier draft must not stand in for it.
    if problem:
        raise ValueError(problem)
    raise ValueError("The reply holds no JSON object with double-quoted keys." if text else "The reply is empty.")


def _tags_outside_json(text: str) -> Iterator[re.Match[str]]:
    position = 0
    for candidate in _candidates(text):
        if candidate.value is not None:
            yield from _THINK_TAG.finditer(text, position, candidate.start)
            position = candidate.end
    yield from _THINK_TAG.finditer(text, position)


def _candidates(text: str) -> Iterator[_Candidate]:
    position, unclosed = 0, 0
    while unclosed < _MOST_UNCLOSED and (opening := _OBJECT_START.search(text, position)):
        start = opening.start()
        end = _closing_brace(text, start)
        candidate = _parse(text, start, end) if end else _Candidate(start, len(text), problem=_UNCLOSED)
        # A draft that breaks off inside thinking can seem to be closed by a brace of the answer.
        if end is None or (candidate.value is None and text.find("</think", start, end) >= 0):
            position, unclosed = opening.end(), unclosed + 1
            yield candidate
            continue
        position = end
        is_nested = unclosed and text[max(start - 80, 0) : start].rstrip().endswith(('":', "[", ","))
        if not is_nested:
            yield candidate


def _closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(text[token.start()], 0)
        if depth == 0:
            return token.end()
    return None


def _parse(text: str, start: int, end: int) -> _Candidate:
    source = text[start:end]
    try:
        # Not strict: a raw line break inside a string is common, and its meaning is plain.
        return _Candidate(start, end, json.loads(source, strict=False))
    except json.JSONDecodeError as error:
        near = source[max(error.pos - 40, 0) : error.pos + 20]
        return _Candidate(start, end, problem=f"The JSON object is not valid: {error.msg}, near {near!r}.")
    except (RecursionError, ValueError):
        return _Candidate(start, end, problem="The JSON object is nested too deeply, or holds too long a number.")
