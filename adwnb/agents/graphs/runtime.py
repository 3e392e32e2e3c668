"""What a node works with."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import wire
from adwnb.schema.output import Output

if TYPE_CHECKING:
    from adwnb.agents.graphs.package import Package

ENGLISH = {
    "sdlc_context_label": "The state of the project, as background to the task:",
    "roadmap_label": "Roadmap:",
    "open_issues_label": "Open issues:",
    "open_prs_label": "Open pull requests:",
    "user_next_step": "Carry out the task now, and end with the JSON object that it describes.",
    "graph_no_model": "The graph {name} ran without asking a model.",
    "graph_no_answer": "The graph {name} ended before the model's final answer.",
    "graph_loop_limit": "The loop {name} stopped at its limit of {limit} iterations.",
}
_NOT_RUN = "The graph went on without running this call."


class Runtime:
    def __init__(self, turn: Turn, package: "Package") -> None:
        self.turn, self.package = turn, package
        self.store: dict[str, Any] = {}
        """The outputs of the nodes so far."""
        self.visit = ""
        """Names the present execution of a node, the same way when the run is resumed."""
        self._context: dict[str, Any] = {"msgs": dict(ENGLISH), "tools": {}, "plugins": {}}
        self._in_bootstrap = False
        self._said = 0

    @property
    def context(self) -> Any:
        """Clients and settings. Only `backend.` nodes can set them."""
        return self._context if self._in_bootstrap else MappingProxyType(self._context)

    @property
    def task(self) -> str:
        return self.turn.task

    @property
    def worktree(self) -> Path:
        return self.turn.worktree

    @property
    def correcting(self) -> bool:
        """Whether the graph runs again because its answer was not accepted."""
        return len(self.turn.conversation.prompts) > 1

    def begin(self, visit: str, *, bootstrap: bool) -> None:
        self.visit, self._in_bootstrap, self._said = visit, bootstrap, 0

    def shell(self, command: str, seconds: float | None = None) -> Output:
        """Run a command in the worktree, inside the sandbox."""
        return self.turn.host.shell(command, seconds)

    def text(self, key: str, **values: object) -> str:
        """A text of the catalogue, with each `{name}` filled in."""
        text = str(self._context["msgs"].get(key, key))
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    def say(self, text: str, role: str = "user") -> None:
        """Add a message for the model. A node that is retried or resumed does not add it twice."""
        self._said += 1
        mark = f"{self.visit}:{self._said}"
        if not self.turn.conversation.recall(mark):
            self.answer_calls({})
            self.turn.conversation.add({"role": role, "content": str(text)}, **{mark: True})

    def answer_calls(self, results: Mapping[str, str]) -> None:
        """Give each open tool call its result, by id, since no endpoint takes a history with one left open."""
        for call in wire.unanswered_calls(self.turn.conversation.messages):
            self.turn.conversation.add(wire.tool_result(call, results.get(call.id, _NOT_RUN)))
