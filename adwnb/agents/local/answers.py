"""Commands that write no code: one short prompt, and one answer that a grammar holds to its schema."""

import json
from typing import Any

from adwnb.agents.backend import Turn
from adwnb.agents.commands import argument_text
from adwnb.agents.local.classify import classify
from adwnb.agents.local.proposals import describe
from adwnb.agents.local.query import Query, Sample
from adwnb.agents.local.search import beyond, find_leads, to_fix
from adwnb.agents.prompt import schema_of
from adwnb.schema.envelopes import Analysis, Classification, Envelope, Review
from adwnb.schema.text import clip

SYSTEM = "You are a careful software engineer. You answer briefly, in JSON."
MAX_DIFF = 5000
MAX_SUMMARY = 240
MAX_TEXT = 500
MAX_ITEMS = 5

PLAN = "Say in `summary` what is wrong or missing. Say in `plan` how to change the code, in one or two sentences."
QUESTIONS = {
    "bug": PLAN,
    "feature": PLAN,
    "chore": PLAN,
    "review": (
        "Say in `summary` what the change does, in one sentence. "
        "Then set `approved`: true if the change does what the task asks, and false if it does not."
    ),
    "document": "Say in `summary` what the change does for a user, in one sentence.",
}
ANALYSIS = "Give your answer in `summary`, in one sentence, and the reasons in `findings`."


def answer(turn: Turn, sample: Sample) -> str:
    """The envelope's JSON, or the reply as it is where that is cut off, for the engine to correct."""
    if issubclass(turn.output_type, Review) and len(turn.host.diff()) > MAX_DIFF:
        return json.dumps({"approved": False} | beyond("the change is too long for it to read"))
    if turn.command.builtin and turn.output_type is Classification:
        return json.dumps(classify(_task(turn), sample))
    asked = len(turn.conversation.prompts)
    schema, known = _schema(turn), _known_facts(turn)
    query = Query(SYSTEM, _prompt(turn), 0.0 if asked == 1 else 0.7, max_tokens=700, schema=schema)
    reply = sample(query, f"answer {asked}")
    try:
        values = json.loads(reply)
    except ValueError:
        return reply
    if not isinstance(values, dict):
        return reply
    for name, value in values.items():
        if isinstance(value, str) and len(value) == schema["properties"].get(name, {}).get("maxLength"):
            values[name] = _whole_sentences(value)
    if issubclass(turn.output_type, Review) and not values["approved"]:
        values["findings"] = [{"severity": "blocking", "summary": f"Not what the task asks: {values['summary']}"}]
    return json.dumps(values | known, ensure_ascii=False)


def _task(turn: Turn) -> str:
    return argument_text(turn.arguments[0]) if turn.arguments else turn.task


def _prompt(turn: Turn) -> str:
    command = turn.command
    if command.builtin:
        question = QUESTIONS.get(command.name, f"{command.description}. {ANALYSIS}")
        parts = [*_material(turn, _task(turn)), question]
    else:
        parts = [clip(command.render(turn.arguments), 4000), _fields(turn)]
    if turn.previous is not None and command.name not in QUESTIONS:
        parts.insert(-1, f"From the previous step:\n{clip(argument_text(turn.previous), 800)}")
    if turn.instructions:
        parts.append(f"Take this into account: {clip(turn.instructions, 600)}")
    if turn.conversation.prompts[-1] != "task":
        parts.append(f"An earlier answer was refused: {clip(turn.conversation.messages[-1]['content'], 600)}")
    return "\n\n".join(parts)


def _material(turn: Turn, task: str) -> list[str]:
    """What the model would have looked up, if it could use tools."""
    name, heading = turn.command.name, f"Task: {clip(task, 1200)}"
    if name in ("review", "document"):
        lines = [
            line for line in turn.host.diff().split("\n") if not line.startswith(("diff --git", "index ", "--- a/"))
        ]
        diff = clip("\n".join(lines).rstrip(), MAX_DIFF)
        verdicts = [clip(argument_text(verdict), 300) for verdict in turn.arguments[2:]]
        return [heading, f"The change:\n```diff\n{diff}\n```", *verdicts]
    if leads := find_leads(turn, to_fix(turn, turn.host.check())):
        code = [f"{f.module.path}:\n```python\n{clip(f.text, 900)}\n```" for f in leads[0].suspects[:2]]
        return [f"Task: {describe(leads[0], task)}", *code]
    return [heading, "Files: " + clip(", ".join(turn.host.files()), 600)]


def _fields(turn: Turn) -> str:
    fields = _schema(turn)["properties"]
    named = [
        f"`{name}` ({field['description']})" if "description" in field else f"`{name}`"
        for name, field in fields.items()
    ]
    return f"Answer with {', '.join(named)}."


def _known_facts(turn: Turn) -> dict[str, Any]:
    facts: dict[str, Any] = {"changed_files": [], "artifacts": []}
    if turn.command.name == "document":
        facts["notes_for_next_agent"] = "The embedded model does not edit documentation."
    return {name: value for name, value in facts.items() if name in turn.output_type.model_fields}


def _schema(turn: Turn) -> dict[str, Any]:
    """The fields that are the model's to fill, all required and all bounded, since it does not stop by itself."""
    schema = schema_of(turn.output_type)
    left_out = {*_known_facts(turn), *{"commit_message", "estimated_effort"}.difference(schema.get("required", ()))}
    if issubclass(turn.output_type, Envelope):
        left_out |= {"status", "notes_for_next_agent"}
    if issubclass(turn.output_type, Review):
        left_out.add("findings")
    fields = {name: field for name, field in schema.get("properties", {}).items() if name not in left_out}
    if issubclass(turn.output_type, Envelope):
        fields["summary"] = {"minLength": 1, "maxLength": MAX_SUMMARY} | fields["summary"]
    if turn.output_type is Analysis:
        fields["findings"] = {"type": "string"}
    bounded: dict[str, Any] = _bounded(schema | {"properties": fields, "required": list(fields)})
    return bounded


def _bounded(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_bounded(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: _bounded(value) for key, value in schema.items()}
    if schema.get("type") == "string":
        return inner | {"maxLength": min(schema.get("maxLength", MAX_TEXT), max(MAX_TEXT, schema.get("minLength", 0)))}
    if schema.get("type") == "array":
        return {"maxItems": max(MAX_ITEMS, schema.get("minItems", 0))} | inner
    return inner


def _whole_sentences(text: str) -> str:
    """The grammar ends a text at its limit, in mid-word."""
    whole, stop, _ = text.rpartition(". ")
    return f"{whole}." if stop else text
