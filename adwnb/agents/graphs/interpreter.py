"""Following a graph's edges. A node's outputs are stored, so a resumed run walks up to where it was for nothing."""

import json
import re
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from adwnb.agents.backend import Turn
from adwnb.agents.commands import argument_text
from adwnb.agents.graphs.package import Package
from adwnb.agents.graphs.registry import BUILT_IN
from adwnb.agents.graphs.runtime import Runtime
from adwnb.agents.graphs.workflow import LOOP, LoopSettings, Node
from adwnb.schema.errors import Failed, Paused, Rejected, UsageError

_REFERENCE = re.compile(r"\$[^\W\d][\w.]*")
Values = dict[str, Any]


def answer(turn: Turn, package: Package) -> str:
    """Run the graph for the turn's last prompt. Where the model gave no final answer, git says what changed."""
    runtime = Runtime(turn, package)
    Walk(runtime).run()
    runtime.answer_calls({})
    if turn.conversation.answer is not None:
        return turn.conversation.answer
    summary = runtime.text("graph_no_answer" if turn.conversation.usages else "graph_no_model", name=package.name)
    return json.dumps({"summary": summary, "changed_files": turn.host.changed_files()})


class Walk:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._graph = runtime, runtime.package.structure
        self._host, self._conversation = runtime.turn.host, runtime.turn.conversation
        self._due = set(self._graph.starts)
        self._visits: Counter[str] = Counter()

    def run(self) -> None:
        named = {node.type for node in self._graph.order if node.disabled or self._graph.has(node.type)}
        self._runtime.begin("", bootstrap=True)
        for node_type, function in BUILT_IN.items():
            if node_type.startswith("backend.") and node_type not in named:
                function(self._runtime, {})
        self._walk(self._graph.order)

    def _walk(self, nodes: list[Node]) -> None:
        for node in nodes:
            if node.name in self._due:
                self._due.remove(node.name)
                if node.type == LOOP:
                    self._loop(node)
                else:
                    self._due |= self._step(node)

    def _loop(self, loop: Node) -> None:
        settings, body = LoopSettings.model_validate(loop.parameters), self._graph.bodies[loop.name]
        targets = self._targets(loop, "main") - {loop.name}
        for _ in range(1 if loop.disabled else settings.max_iterations):
            self._due |= targets & body
            self._walk([node for node in self._graph.order if node.name in body])
            if body and loop.name not in self._due:
                return  # a branch or an error edge has left the loop
            self._due.discard(loop.name)
            if _word(self._resolved(settings.stop_when)) == _word(settings.stop_on):
                break
        else:
            if body and settings.stop_when and not loop.disabled:
                self._host.notice(self._runtime.text("graph_loop_limit", name=loop.name, limit=settings.max_iterations))
        self._due |= targets - body

    def _step(self, node: Node) -> set[str]:
        """Run a node, or recall how it ran, and say which nodes follow."""
        if node.disabled:
            return self._targets(node, "main")
        self._visits[node.name] += 1
        conversation = self._conversation
        visit = f"{conversation.name}:{len(conversation.prompts)}:{node.name}:{self._visits[node.name]}"
        outcome = conversation.recall(visit) or self._outcome(node, visit)
        self._runtime.store |= outcome["outputs"]
        if outcome["failed"]:
            return self._targets(node, "error") | (self._targets(node, "main") if node.continue_on_fail else set())
        return self._targets(node, "main", outcome["outputs"].get("output_index"))

    def _outcome(self, node: Node, visit: str) -> Values:
        bootstrap = node.type.startswith("backend.")
        for tries_left in reversed(range(node.max_tries if node.retry else 1)):
            self._runtime.begin(visit, bootstrap=bootstrap)
            try:
                outputs = self._call(node)
                outcome = {"outputs": outputs if bootstrap else to_jsonable_python(outputs), "failed": False}
                break
            except (Exception, SystemExit) as error:
                outcome = {"outputs": {"error": self._survive(node, error, tries_left)}, "failed": True}
                time.sleep(node.wait_ms / 1000 if tries_left else 0)
        if bootstrap and not outcome["failed"]:
            return outcome
        self._conversation.remember(**{visit: outcome})
        stored: Values = self._conversation.recall(visit)
        return stored

    def _call(self, node: Node) -> Values:
        runtime, history = self._runtime, list(self._conversation.messages)
        runtime.store["messages"] = list(history)
        self._host.show_tool("node", node.name)
        returned = runtime.package.functions[node.type](runtime, self._resolved(node.parameters))
        if not isinstance(returned, Mapping | None):
            raise TypeError(f"it must return a dict, not {type(returned).__name__}")
        outputs = dict(returned or {})
        messages = outputs.pop("messages", history)
        if messages[: len(history)] != history:
            raise ValueError("its `messages` may add to the conversation, but not rewrite it")
        for message in messages[len(history) :]:
            runtime.say(message["content"], message["role"])
        return outputs

    def _survive(self, node: Node, error: BaseException, tries_left: int) -> str:
        """The text of a failure that the graph provides for. No graph overrides a person, a limit or a full disk."""
        if isinstance(error, Paused | Rejected | UsageError) or (
            node.type in BUILT_IN and not isinstance(error, Failed)
        ):
            raise error
        if isinstance(error, Failed):
            self._host.before_model_call()
        text = str(error) if isinstance(error, Failed) else f"{type(error).__name__}: {error}"
        report = f"The node {node.name!r} of the graph {self._runtime.package.name} failed: {text}"
        if not (tries_left or node.continue_on_fail or self._targets(node, "error")):
            raise Failed(report) from error
        self._host.notice(report)
        return text

    def _targets(self, node: Node, kind: str, output: object = None) -> set[str]:
        edges = [edge for edge in self._graph.edges if edge.source == node.name and edge.kind == kind]
        return {edge.target for edge in edges if output is None or edge.output == argument_text(output)}

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._resolved(item) for item in value]
        return self._runtime.store.get(value[1:]) if isinstance(value, str) and _REFERENCE.fullmatch(value) else value


def _word(value: object) -> str:
    return str(value).strip().lower()
