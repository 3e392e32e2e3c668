"""The `core.` nodes: the built-in agent's steps, one by one."""

from contextlib import suppress
from typing import Any

from adwnb.agents.builtin import wire
from adwnb.agents.builtin.files import WorktreeFile
from adwnb.agents.builtin.system_prompt import system_prompt
from adwnb.agents.builtin.tools import ToolError
from adwnb.agents.commands import argument_text
from adwnb.agents.graphs.runtime import Runtime
from adwnb.journal.conversation import Message
from adwnb.schema.errors import UsageError
from adwnb.schema.text import clip

Values = dict[str, Any]
_LONGEST_SECTION = 12_000


def load_context(runtime: Runtime, inputs: Values) -> Values:
    sections = {"roadmap_label": _roadmap(runtime)}
    if tracker := runtime.context.get("gh"):
        sections["open_issues_label"] = "\n".join(tracker.open_issues())
        sections["open_prs_label"] = "\n".join(tracker.open_pull_requests())
    parts = [f"{runtime.text(label)}\n{clip(text, _LONGEST_SECTION)}" for label, text in sections.items() if text]
    return dict.fromkeys(("context", "sdlc_context"), "\n\n".join(parts))


def seed_messages(runtime: Runtime, inputs: Values) -> Values:
    """System messages go after adwnb's own, which say how an answer must end."""
    if runtime.correcting:
        return {}
    system = []
    for message in runtime.context.get("prompt", {}).get("messages", ()):
        if message["role"] in ("system", "developer"):
            system.append(message["content"])
        else:
            runtime.say(message["content"], message["role"])
    if system:
        runtime.turn.conversation.remember(system_prompt="\n\n".join([system_prompt(runtime.turn), *system]))
    return {}


def append_context_message(runtime: Runtime, inputs: Values) -> Values:
    context = inputs.get("context", runtime.store.get("context"))
    if context and not runtime.correcting:
        runtime.say(f"{runtime.text('sdlc_context_label')}\n\n{argument_text(context)}")
    return {}


def append_user_instruction(runtime: Runtime, inputs: Values) -> Values:
    if not runtime.correcting:
        runtime.say(runtime.text(argument_text(inputs.get("instruction") or "user_next_step")))
    return {}


def ai_request(runtime: Runtime, inputs: Values) -> Values:
    """Nothing is asked when nothing has been said since the model's final answer."""
    from adwnb.agents.builtin import loop

    turn = runtime.turn
    if turn.conversation.answer is None and turn.conversation.recall("replied") != runtime.visit:
        client = _needed(runtime, "client", "create_openai")
        runtime.answer_calls({})
        body = loop.prepare_request(turn, runtime.context.get("tool_map", {}))
        loop.request_reply(turn, client, body, replied=runtime.visit)
    reply = turn.conversation.messages[-1]
    count = len(wire.tool_calls(reply))
    return {"llm_response": reply, "tool_calls_count": count, "has_tool_calls": count > 0, "no_tool_calls": not count}


def run_tool_calls(runtime: Runtime, inputs: Values) -> Values:
    """Each result is stored as soon as it exists, so that an interruption repeats no call."""
    from adwnb.agents.builtin import loop

    turn = runtime.turn
    loop.append_results(turn, loop.run_tool_calls(turn, _needed(runtime, "tool_map", "build_tool_map")))
    results: list[Message] = []
    for message in reversed(turn.conversation.messages):
        if message["role"] != "tool":
            break
        results.insert(0, message)
    return {"tool_results": results, "no_tool_calls": not results}


def append_tool_results(runtime: Runtime, inputs: Values) -> Values:
    """Stores the results that are not stored yet: those that a node of the user's has made."""
    results = inputs.get("tool_results", runtime.store.get("tool_results")) or ()
    try:
        runtime.answer_calls({result["tool_call_id"]: argument_text(result["content"]) for result in results})
    except (TypeError, KeyError):
        raise UsageError("tool_results must be a list of dicts, each with tool_call_id and content.") from None
    return {}


def _roadmap(runtime: Runtime) -> str:
    for path in ("ROADMAP.md", "docs/ROADMAP.md"):
        with suppress(ToolError):
            return WorktreeFile(runtime.worktree, path).text().strip()
    return ""


def _needed(runtime: Runtime, name: str, maker: str) -> Any:
    if name not in runtime.context:
        raise UsageError(f"The graph {runtime.package.name} needs backend.{maker} earlier. Move it up, or enable it.")
    return runtime.context[name]


NODES = (
    *(load_context, seed_messages, append_context_message, append_user_instruction),
    *(ai_request, run_tool_calls, append_tool_results),
)
