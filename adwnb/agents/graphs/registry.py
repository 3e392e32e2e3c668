"""The node types: adwnb's, and those that `@adw.node` adds."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from adwnb.agents.graphs import bootstrap, core
from adwnb.agents.graphs.runtime import Runtime
from adwnb.agents.graphs.workflow import LOOP
from adwnb.schema.errors import UsageError

NodeFunction = Callable[[Runtime, dict[str, Any]], Mapping[str, Any] | None]
F = TypeVar("F", bound=NodeFunction)

BUILT_IN: dict[str, NodeFunction] = {
    **{f"backend.{function.__name__}": function for function in bootstrap.NODES},
    **{f"core.{function.__name__}": function for function in core.NODES},
}
_own: dict[str, NodeFunction] = {}


def node(node_type: str) -> Callable[[F], F]:
    """Make `function(runtime, inputs) -> dict` a type of node for agent graphs."""
    if not isinstance(node_type, str) or not node_type.strip():
        raise UsageError('@adw.node takes the name of the type, as in @adw.node("my.type").')
    if node_type in BUILT_IN or node_type == LOOP:
        raise UsageError(f"The node type {node_type} is built in. Choose another name.")

    def register(function: F) -> F:
        try:
            inspect.signature(function).bind(None, None)
        except TypeError:
            raise UsageError(f"The node type {node_type} must be a function of (runtime, inputs).") from None
        _own[node_type] = function
        return function

    return register


def node_types() -> dict[str, NodeFunction]:
    return BUILT_IN | _own
