"""`workflow.json`, in n8n's style. Keys that are not named here are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictInt

from adwnb.schema.base import Frozen

LOOP = "control.loop"
Kind = Literal["main", "error"]


class Node(Frozen):
    id: str | int | None = None
    name: str = Field(min_length=1)
    type: str
    parameters: dict[str, Any] = {}
    disabled: bool = False
    retry: bool = Field(default=False, alias="retryOnFail")
    max_tries: int = Field(default=3, ge=1, alias="maxTries")
    wait_ms: float = Field(default=0, ge=0, le=600_000, alias="waitBetweenTries")
    continue_on_fail: bool = Field(default=False, alias="continueOnFail")


class LoopSettings(Frozen):
    max_iterations: int = Field(default=10, ge=1)
    stop_when: str | bool | None = None
    stop_on: str | bool | StrictInt = "true"


class Target(Frozen):
    node: str


class Trigger(Frozen):
    node_id: str | int = Field(alias="nodeId")
    enabled: bool = True


class Edge(Frozen):
    source: str
    target: str
    kind: Kind
    output: str


def _by_index(outputs: Any) -> Any:
    """n8n itself exports a list, with null for an output that leads nowhere."""
    if isinstance(outputs, list):
        return {str(index): targets or [] for index, targets in enumerate(outputs)}
    return outputs


Outputs = Annotated[dict[str, list[Target]], BeforeValidator(_by_index)]


class Workflow(Frozen):
    name: str = ""
    nodes: list[Node] = Field(min_length=1)
    connections: dict[str, dict[Kind, Outputs]] = {}
    triggers: list[Trigger] = []

    def edges(self) -> list[Edge]:
        return [
            Edge(source=source, target=target.node, kind=kind, output=output)
            for source, kinds in self.connections.items()
            for kind, outputs in kinds.items()
            for output, targets in outputs.items()
            for target in targets
        ]
