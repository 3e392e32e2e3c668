"""The `backend.` nodes, which fill `runtime.context`. They change nothing else, so a resumed run repeats them."""

import os
from collections import ChainMap
from typing import Any

from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.toolbox import TOOLS, with_functions
from adwnb.agents.graphs.files import language_key
from adwnb.agents.graphs.runtime import Runtime
from adwnb.agents.graphs.tracker import tracker_for
from adwnb.schema.errors import suggest

Values = dict[str, Any]


def load_messages(runtime: Runtime, inputs: Values) -> Values:
    language = language_key(str(inputs.get("language") or os.environ.get("APP_LANG") or "en"))
    for key in ("en", language.partition("_")[0], language):
        runtime.context["msgs"].update(runtime.package.catalogues.get(key, {}))
    return {"result": runtime.context["msgs"]}


def load_metadata(runtime: Runtime, inputs: Values) -> Values:
    return _keep(runtime, "metadata", runtime.package.metadata.model_dump())


def load_prompt(runtime: Runtime, inputs: Values) -> Values:
    return _keep(runtime, "prompt", runtime.package.prompt.model_dump() | {"model": runtime.turn.model})


def create_github(runtime: Runtime, inputs: Values) -> Values:
    return _keep(runtime, "gh", runtime.context.get("gh") or tracker_for(runtime.turn))


def create_openai(runtime: Runtime, inputs: Values) -> Values:
    from adwnb.agents.builtin.endpoint import connect

    return _keep(runtime, "client", connect(Address.from_environment()))


def load_tools(runtime: Runtime, inputs: Values) -> Values:
    runtime.context["tools"].update(TOOLS)
    return {"result": list(TOOLS)}


def build_tool_map(runtime: Runtime, inputs: Values) -> Values:
    """The map is a view, so it takes in what is loaded after it."""
    return _keep(runtime, "tool_map", ChainMap(runtime.context["plugins"], runtime.context["tools"]))


def load_plugins(runtime: Runtime, inputs: Values) -> Values:
    functions = runtime.turn.host.functions
    runtime.context["plugins"].update({name: with_functions(functions)[name] for name in functions})
    return {"result": list(functions)}


def load_tool_policies(runtime: Runtime, inputs: Values) -> Values:
    """They go into the conversation, so that they also hold for a fix that continues it."""
    turn, policies = runtime.turn, runtime.package.policies
    if policies.modifying_tools and turn.conversation.recall("modifying_tools") != policies.modifying_tools:
        turn.conversation.remember(modifying_tools=policies.modifying_tools)
        known = with_functions(turn.host.functions)
        for name in policies.modifying_tools:
            if name not in known:
                turn.host.notice(f"tool_policies.json names {name!r}, which is no tool here. {suggest(name, known)}")
    return _keep(runtime, "tool_policies", policies.model_dump())


def _keep(runtime: Runtime, name: str, value: object) -> Values:
    runtime.context[name] = value
    return {"result": value}


NODES = (
    *(load_messages, load_metadata, load_prompt, create_github, create_openai),
    *(load_tools, build_tool_map, load_plugins, load_tool_policies),
)
