"""What makes a flow valid. Every fault is reported, each with its rule's code."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from adwnb.flows.flow import Limits
from adwnb.schema.envelopes import ANALYSES
from adwnb.schema.errors import suggest

MOST_STEPS = 20
_NAME, _ID = "[a-z][a-z0-9-]{1,40}", "[a-z][a-z0-9-]{0,30}"
_LONGEST = {"title": 80, "instructions": 4000}
Object = dict[str, Any]


def _is_text(value: object) -> bool:
    """JSON can spell half a surrogate pair, which no file or request can hold."""
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def _says_something(value: Any) -> bool:
    return _is_text(value) and bool(value.strip())


_REQUIRED: dict[str, dict[str, tuple[Callable[[Any], bool], str]]] = {
    "analyze": {"variant": (lambda value: _is_text(value) and value in ANALYSES, f"one of {', '.join(ANALYSES)}")},
    "plan": {"brainstorm": (lambda value: isinstance(value, bool), "true or false")},
    "implement": {},
    "check": {"check": (_says_something, "the name of a check set")},
    "review": {},
    "approve": {"prompt": (_says_something, "the question to ask")},
    "ship": {},
}


@dataclass(frozen=True)
class Fault:
    code: str
    message: str
    step: str | None = None

    def as_json(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        return f"{self.code}{f' (step {self.step})' if self.step else ''}: {self.message}"


def faults_of(flow: object, check_sets: Collection[str] | None) -> list[Fault]:
    """With no `check_sets`, any set is taken to exist."""
    if not isinstance(flow, dict):
        return [Fault("F001", "A flow must be a JSON object.")]
    return [*_heading(flow), *_steps(flow.get("steps"), check_sets), *_limits(flow.get("limits", {}))]


def _is_whole(value: object, most: int) -> bool:
    return not isinstance(value, bool) and value in range(1, most + 1)


def _matches(pattern: str, value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(pattern, value))


def _unknown_keys(values: Object, known: Collection[str], place: str) -> list[str]:
    return [f"Unknown key {key!r} {place}. {suggest(key, known)}" for key in values if key not in known]


def _heading(flow: Object) -> Iterator[Fault]:
    if not _is_whole(flow.get("schema"), most=1):
        yield Fault("F001", "schema must be 1.")
    if not _matches(_NAME, flow.get("name")):
        yield Fault("F001", "name must be 2 to 41 lower-case letters, digits or hyphens, a letter first.")
    if not _says_something(flow.get("description")):
        yield Fault("F001", "description must say what the flow is for.")
    for message in _unknown_keys(flow, ("schema", "name", "description", "steps", "limits"), "at the top"):
        yield Fault("F007", message)


def _limits(limits: object) -> Iterator[Fault]:
    if not isinstance(limits, dict):
        yield Fault("F009", "limits must be an object.")
        return
    defaults = Limits().model_dump(by_alias=True)
    yield from (Fault("F007", message) for message in _unknown_keys(limits, defaults, "in limits"))
    for key, most in defaults.items():
        if key in limits and not _is_whole(limits[key], most):
            yield Fault("F009", f"limits.{key} must be a whole number from 1 to {most}.")


def _steps(steps: object, check_sets: Collection[str] | None) -> Iterator[Fault]:
    if not isinstance(steps, list) or not 1 <= len(steps) <= MOST_STEPS:
        yield Fault("F002", f"steps must be a list of 1 to {MOST_STEPS} steps.")
    objects: list[Object] = []
    for number, step in enumerate(steps if isinstance(steps, list) else (), 1):
        if not isinstance(step, dict):
            yield Fault("F003", f"Step {number} must be an object.")
            continue
        if not _matches(_ID, step.get("id")):
            rule = "1 to 31 lower-case letters, digits or hyphens, a letter first"
            yield _at(step, "F002", f"The id of step {number} must be {rule}.")
        elif any(step["id"] == other.get("id") for other in objects):
            yield _at(step, "F002", f"Step {number} repeats the id {step['id']!r}. Give it its own.")
        objects.append(step)
        yield from _step(step, check_sets)
    yield from _order(objects)


def _at(step: Object, code: str, message: str) -> Fault:
    return Fault(code, message, step["id"] if _says_something(step.get("id")) else None)


def _step(step: Object, check_sets: Collection[str] | None) -> Iterator[Fault]:
    for key, most in _LONGEST.items():
        if key in step and not (_is_text(step[key]) and len(step[key]) <= most):
            yield _at(step, "F012", f"{key} must be text of at most {most:,} characters.")
    kind = step.get("type")
    if not (isinstance(kind, str) and kind in _REQUIRED):
        hint = "A check step fixes what fails: leave this one out." if kind == "fix" else suggest(str(kind), _REQUIRED)
        yield _at(step, "F003", f"There is no step type {kind!r}. {hint}")
        return
    for key, (holds, wanted) in _REQUIRED[kind].items():
        if not holds(step.get(key)):
            yield _at(step, "F003", f"A step of type {kind} needs {key!r}: {wanted}.")
    for message in _unknown_keys(step, ("id", "type", *_LONGEST, *_REQUIRED[kind]), f"on a step of type {kind}"):
        yield _at(step, "F010" if kind == "approve" else "F007", message)
    name = step.get("check")
    if kind == "check" and _says_something(name) and check_sets is not None and name not in check_sets:
        known = f"There are: {', '.join(check_sets)}." if check_sets else "There is none."
        yield _at(step, "F004", f"The check set {name!r} does not exist. {known} Add it to [checks] in adwnb.toml.")


def _order(steps: list[Object]) -> Iterator[Fault]:
    kinds = [step.get("type") for step in steps]
    for index, (step, kind) in enumerate(zip(steps, kinds, strict=True)):
        if kind in ("check", "review") and "implement" not in kinds[:index]:
            yield _at(step, "F005", f"A {kind} step needs an implement step before it.")
        if kind == "ship" and index < len(steps) - 1:
            yield _at(step, "F005", "There may be only one ship step, and it must be the last.")
    last = max((index for index, step in enumerate(steps) if _changes_code(step)), default=None)
    if last is None:
        return
    if "check" not in kinds[last:]:
        yield _at(steps[last], "F005", "This is the last step that changes code, so a check step must follow it.")
    elif "review" in kinds and "review" not in kinds[(check := kinds.index("check", last)) :]:
        yield _at(steps[check], "F005", "No review sees the final code. Put a review step after this check.")


def _changes_code(step: Object) -> bool:
    return step.get("type") == "implement" or (step.get("type"), step.get("variant")) == ("analyze", "reproduce")
