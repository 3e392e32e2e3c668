"""The whole prompt of one agent call: the command, what came before it, and the envelope to end with."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from adwnb.agents.commands import Command, argument_text
from adwnb.schema.checks import CheckResult
from adwnb.schema.text import clip
from adwnb.schema.wording import plural

_FAILURES_IN_FULL = 5
_FAILURES_NAMED = 30
_OLD_TESTS_JUDGE = (
    "The base commit's tests and test settings judge your code: put them back as they were, and mend the code. "
    "If the task really needs what is listed here, change nothing and say why. A person will then decide."
)


def compose(
    command: Command,
    arguments: Sequence[object],
    *,
    previous: BaseModel | None,
    instructions: str,
    output_type: type[BaseModel],
) -> str:
    sections = [command.render(arguments)]
    if isinstance(previous, CheckResult):
        sections.append(f"## Check result\n\n{describe_check(previous)}")
    elif previous is not None:
        sections.append(f"## From the previous step\n\n{argument_text(previous)}")
    if instructions.strip():
        sections.append(f"## Notes for this step\n\n{instructions.strip()}")
    sections.append(f"## Your answer\n\n{describe_envelope(output_type)}")
    return "\n\n".join(sections)


def describe_check(check: CheckResult) -> str:
    """A verdict with what a builder needs to act on it, in bounded space."""
    parts = [f"Check set {check.check} {'passed' if check.passed else 'failed'}: {clip(check.headline, 1000)}"]
    labels = {"old": " (it failed before your change too)", "flaky": " (it passed when retried)"}
    for index, test in enumerate(check.failures[:_FAILURES_NAMED]):
        parts.append(f"FAILED {clip(test.id, 300)}{labels.get(test.label or '', '')}: {clip(test.message, 300)}")
        if test.details and index < _FAILURES_IN_FULL:
            parts.append(clip(test.details.strip(), 2000))
    if len(check.failures) > _FAILURES_NAMED:
        parts.append(f"And {plural(len(check.failures) - _FAILURES_NAMED, 'more failure')}.")
    if check.objections:
        listed = "\n".join(f"- {clip(str(objection), 1000)}" for objection in check.objections[:_FAILURES_NAMED])
        parts.append(f"{_OLD_TESTS_JUDGE}\n{listed}")
    failed = [command for command in check.commands if command.problem]
    room = (3000 if any(test.details for test in check.failures) else 8000) // max(len(failed), 1)
    parts += [f"$ {run.command}\n{clip(run.output.strip(), room)}\n[exit code {run.exit_code}]" for run in failed]
    return "\n\n".join(parts)


def describe_envelope(output_type: type[BaseModel]) -> str:
    """The fields, one a line: a third of the tokens of their JSON Schema."""
    schema = schema_of(output_type)
    definitions = schema.get("$defs", {})
    lines = ["When you are done, reply with one JSON object and no tool call. Its fields:"]
    for name, field in schema.get("properties", {}).items():
        optional = "" if name in schema.get("required", ()) else ", optional"
        meaning = f": {field['description']}" if "description" in field else ""
        lines.append(f'- "{name}" ({_shape(field, definitions)}{optional}){meaning}')
    return "\n".join(lines)


def schema_of(output_type: type[BaseModel]) -> dict[str, Any]:
    """Its JSON Schema with the fields at the top, where those of a type that contains itself are not."""
    schema = output_type.model_json_schema()
    if "$ref" not in schema:
        return schema
    return {**schema["$defs"][schema["$ref"].rpartition("/")[2]], "$defs": schema["$defs"]}


def _shape(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        others = {key: value for key, value in definitions.items() if key != name}
        return _shape(definitions[name], others) if name in definitions else "object"
    if "enum" in schema or "const" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema.get("enum") or [schema["const"]])
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(_shape(option, definitions) for option in options)
    if "properties" in schema:
        fields = [
            f'"{name}"{"" if name in schema.get("required", ()) else "?"}: {_shape(field, definitions)}'
            + (f" ({field['description']})" if "description" in field else "")
            for name, field in schema["properties"].items()
        ]
        return "{" + ", ".join(fields) + "}"
    if schema.get("items"):
        return f"[{_shape(schema['items'], definitions)}, ...]"
    return str(schema.get("type", "any"))
