"""A CLI's events, as they come, into the live view, the conversation and the journal."""

import json
import time

from adwnb.agents.backend import Turn
from adwnb.agents.cli.events import Error, Event, Finished, Started, Text, ToolEnded, ToolStarted, Used
from adwnb.agents.prices import cost_usd
from adwnb.schema.text import clip
from adwnb.schema.usage import Usage

_LONGEST_OUTPUT = 30_000
_TELLING_ARGUMENTS = ("command", "path", "file_path", "filePath", "pattern")


class Recorder:
    """The answer is left to the caller, since a conversation that holds one counts as finished."""

    def __init__(self, turn: Turn, session: str | None) -> None:
        self.session = session
        self.text = ""
        self.ending: Finished | Error | None = None
        self.progressed = False
        """Whether the model has done anything that a resume should not pay for again."""
        self._turn = turn
        self._running: dict[str, tuple[ToolStarted, str, float]] = {}
        self._since = time.monotonic()

    def take(self, event: Event) -> None:
        match event:
            case Started():
                self.session = event.session
            case Text():
                self.text += event.text
                self._turn.host.show_text(event.text)
            case ToolStarted():
                self._running[event.id], self.text = (event, self.text, time.monotonic()), ""
                self._turn.host.show_tool(event.name, _detail(event))
            case ToolEnded() if event.id in self._running:
                self._store_tool(event)
            case Used():
                self._book(event.usage)
            case Finished():
                self.ending = event
            case Error():
                self.ending, self.text = event, ""
        if isinstance(event, ToolEnded | Used) and not (self.text or self._running or self.ending):
            self._turn.host.before_model_call()  # an answer that is paid for is kept, whatever it cost

    def _store_tool(self, end: ToolEnded) -> None:
        start, text, began = self._running.pop(end.id)
        conversation = self._turn.conversation
        call_id = f"call_{len(conversation.messages)}"
        function = {"name": start.name, "arguments": json.dumps(start.arguments)}
        calls = [{"id": call_id, "type": "function", "function": function}]
        conversation.add({"role": "assistant", "content": text or None, "tool_calls": calls})
        conversation.add({"role": "tool", "tool_call_id": call_id, "content": clip(end.output, _LONGEST_OUTPUT)})
        self._turn.host.record_tool(start.name, _detail(start), end.ok, time.monotonic() - began)
        self.progressed, self.ending, self._since = True, None, time.monotonic()

    def _book(self, usage: Usage) -> None:
        cost = cost_usd(usage) if usage.cost_usd is None else usage.cost_usd
        seconds = usage.seconds or time.monotonic() - self._since
        self._turn.host.record_reply(usage.model_copy(update={"cost_usd": cost, "seconds": seconds}))
        self.progressed, self._since = True, time.monotonic()


def _detail(tool: ToolStarted) -> str:
    telling = (tool.arguments[name] for name in _TELLING_ARGUMENTS if name in tool.arguments)
    return str(next(telling, next(iter(tool.arguments.values()), "")))
