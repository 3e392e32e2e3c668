"""Laying a graph out: rows that wind like a ploughed field, so that a chain needs only short arrows."""

from adwnb.agents.graphs.structure import Structure
from adwnb.agents.graphs.workflow import LOOP, Edge, LoopSettings, Node
from adwnb.schema.graph_picture import Arrow, Box, GraphPicture

_COLUMNS, _WIDTH, _HEIGHT, _GAP_X, _GAP_Y, _MARGIN = 4, 196, 46, 34, 44, 14


def picture(name: str, description: str, graph: Structure) -> GraphPicture:
    boxes = {node.name: _box(node, index, node.name in graph.starts) for index, node in enumerate(graph.order)}
    arrows = [
        Arrow(
            path=_path(boxes[edge.source], boxes[edge.target], lane=10 + 8 * (index % 4)),
            tone="bad" if edge.kind == "error" else "warning" if _leads_back(edge, graph) else "soft",
            title=f"{edge.source} to {edge.target} ({edge.kind} {edge.output})",
        )
        for index, edge in enumerate(graph.edges)
    ]
    return GraphPicture(
        name=name,
        description=description,
        boxes=list(boxes.values()),
        arrows=arrows,
        width=max(box.x for box in boxes.values()) + _WIDTH + _GAP_X,
        height=max(box.y for box in boxes.values()) + _HEIGHT + _GAP_Y,
    )


def _leads_back(edge: Edge, graph: Structure) -> bool:
    return edge.source in graph.bodies.get(edge.target, ())


def _box(node: Node, index: int, first: bool) -> Box:
    row, column = divmod(index, _COLUMNS)
    column = _COLUMNS - 1 - column if row % 2 else column
    detail = node.type
    if node.type == LOOP:
        detail += f", up to {LoopSettings.model_validate(node.parameters).max_iterations}"
    tones = {"backend": "soft", "core": "info", "control": "warning"}
    return Box(
        x=_MARGIN + column * (_WIDTH + _GAP_X),
        y=_MARGIN + row * (_HEIGHT + _GAP_Y),
        width=_WIDTH,
        height=_HEIGHT,
        name=node.name,
        detail=detail,
        tone=tones.get(node.type.partition(".")[0], "good"),
        disabled=node.disabled,
        first=first,
    )


def _path(source: Box, target: Box, lane: int) -> str:
    """Straight to a neighbour, and otherwise through the gaps, so that no arrow crosses a box."""
    across, down = target.x - source.x, target.y - source.y
    rightwards = (source.y - _MARGIN) // (_HEIGHT + _GAP_Y) % 2 == 0
    if not down and across == (_WIDTH + _GAP_X) * (1 if rightwards else -1):
        return f"M{source.x + _WIDTH * rightwards},{source.y + _HEIGHT // 2} H{target.x + _WIDTH * (not rightwards)}"
    if not across and down == _HEIGHT + _GAP_Y:
        return f"M{source.x + _WIDTH // 2},{source.y + _HEIGHT} V{target.y}"
    path = f"M{source.x + _WIDTH - 30 - lane},{source.y + _HEIGHT} v{lane}"
    edge_y = target.y if down > 0 else target.y + _HEIGHT
    if down not in (0, _HEIGHT + _GAP_Y):
        path += f" H{source.x + _WIDTH + lane // 2 + 4} V{edge_y + (lane - _GAP_Y if down > 0 else lane)}"
    return f"{path} H{target.x + 20 + lane} V{edge_y}"
