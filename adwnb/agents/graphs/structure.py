"""Validating a workflow, and finding its order and its loops."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from pydantic import ValidationError

from adwnb.agents.graphs.workflow import LOOP, Edge, LoopSettings, Node, Workflow
from adwnb.schema.config_file import describe
from adwnb.schema.errors import suggest


@dataclass(frozen=True)
class Structure:
    order: list[Node]
    edges: list[Edge]
    starts: list[str]
    bodies: dict[str, set[str]]
    """For each loop, the nodes that lead back to it."""

    def has(self, node_type: str) -> bool:
        """Whether a node of this type can run."""
        reached = _reach(self.starts, self.edges)
        return any(node.type == node_type and not node.disabled and node.name in reached for node in self.order)


def structure_of(workflow: Workflow, types: Collection[str]) -> Structure:
    """Raises `ValueError` with the first fault."""
    edges, names = workflow.edges(), [node.name for node in workflow.nodes]
    for node in workflow.nodes:
        _check_node(node, names, types)
    for name in (*workflow.connections, *(edge.target for edge in edges)):
        if name not in names:
            raise ValueError(f"a connection names {name!r}, which is no node's name. {suggest(name, names)}")
    loops = [node.name for node in workflow.nodes if node.type == LOOP]
    roots = [name for name in names if all(edge.target != name for edge in edges)]
    for loop in loops:  # one that comes first has only the edges back to it
        if loop not in _reach(roots, edges):
            roots.append(loop)
    starts = _starts(workflow, roots, edges)
    # An edge leads back when there is no way to its source but through the loop.
    back = [e for e in edges if e.target in loops and e.source not in _reach([*roots, *starts], edges, e.target)]
    turned = [edge.model_copy(update={"source": edge.target, "target": edge.source}) for edge in edges]
    bodies = {loop: _reach([e.source for e in back if e.target == loop], turned, loop) for loop in loops}
    nodes = {node.name: node for node in sorted(workflow.nodes, key=lambda node: node.name not in starts[:1])}
    order = _sorted(list(nodes), [edge for edge in edges if edge not in back])
    return Structure([nodes[name] for name in order], edges, starts, bodies)


def _check_node(node: Node, names: list[str], types: Collection[str]) -> None:
    if names.count(node.name) > 1:
        raise ValueError(f"two nodes are named {node.name!r}. Connections go by name, so rename one.")
    if node.type == LOOP:
        try:
            LoopSettings.model_validate(node.parameters)
        except ValidationError as error:
            raise ValueError(f"the loop {node.name!r}: {describe(error)}") from None
    elif node.type not in types and not node.disabled:
        hint = f"{suggest(node.type, [*types, LOOP])} Define a type of your own with @adw.node."
        raise ValueError(f"the node {node.name!r} has the unknown type {node.type!r}. {hint}")


def _starts(workflow: Workflow, roots: list[str], edges: list[Edge]) -> list[str]:
    """The trigger's node, with any other root that feeds what follows it. Without a trigger, every root."""
    trigger = next((trigger for trigger in workflow.triggers if trigger.enabled), None)
    if trigger is None:
        return roots
    wanted, ids = str(trigger.node_id), [str(node.id) for node in workflow.nodes if node.id is not None]
    named = [node.name for node in workflow.nodes if str(node.id) == wanted]
    if len(named) != 1:
        hint = "Give each its own." if named else suggest(wanted, ids)
        raise ValueError(f"the trigger names the id {wanted!r}, which {len(named)} nodes have. {hint}")
    after = _reach(named, edges)
    return named + [root for root in roots if named[0] not in (own := _reach([root], edges)) and own & after]


def _reach(starts: Iterable[str], edges: list[Edge], avoiding: str | None = None) -> set[str]:
    found: set[str] = set()
    new = set(starts)
    while new := {name for name in new - found if name != avoiding}:
        found |= new
        new = {edge.target for edge in edges if edge.source in new}
    return found


def _sorted(names: list[str], edges: list[Edge]) -> list[str]:
    """Each node after those that feed it, and otherwise in the order given."""
    sorter = TopologicalSorter({name: [edge.source for edge in edges if edge.target == name] for name in names})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise ValueError(f"{cycle} is a cycle. A cycle must be entered at a {LOOP} node, and only there.") from None
    order: list[str] = []
    ready: list[str] = []
    while ready := sorted([*ready, *sorter.get_ready()], key=names.index):
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return order
