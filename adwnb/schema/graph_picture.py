"""An agent graph, laid out for drawing. A tone is one of the style sheet's colours."""

from adwnb.schema.base import Frozen
from adwnb.schema.results import Shown


class Box(Frozen):
    x: int
    y: int
    width: int
    height: int
    name: str
    detail: str
    tone: str
    disabled: bool
    first: bool


class Arrow(Frozen):
    path: str
    tone: str
    title: str


class GraphPicture(Shown):
    name: str
    description: str
    boxes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int
