"""The agent's loop. All of its state is in the conversation, so it can be entered again after a crash at any point."""

from collections.abc import Iterable, Iterator, Mapping

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import wire
from adwnb.agents.builtin.compaction import shorten
from adwnb.agents.builtin.endpoint import Endpoint
from adwnb.agents.builtin.refusals import TooLong
from adwnb.agents.builtin.request_body import RequestBody
from adwnb.agents.builtin.system_prompt import system_prompt
from adwnb.agents.builtin.tools import Tool, run_tool
from adwnb.agents.prices import context_window
from adwnb.journal.conversation import Message
from adwnb.schema.errors import Failed

_NEARLY_FULL = 0.9
_MOST_COMPACTIONS = 12


def work(turn: Turn, endpoint: Endpoint, tools: Mapping[str, Tool]) -> None:
    body = prepare_request(turn, tools)
    while turn.conversation.answer is None:
        append_results(turn, run_tool_calls(turn, tools))
        request_reply(turn, endpoint, body)


def prepare_request(turn: Turn, tools: Mapping[str, Tool]) -> RequestBody:
    """The system prompt and tools stay as the conversation first had them, since any change voids the prompt cache."""
    conversation = turn.conversation
    if conversation.recall("system_prompt") is None:
        conversation.remember(system_prompt=system_prompt(turn))
    before = conversation.recall("tools") or []
    offered = [name for name, tool in tools.items() if name in before or tool.allowed_in(turn)]
    if offered != before:
        conversation.remember(tools=offered)
    return RequestBody(conversation.recall("system_prompt"), [tools[name] for name in offered])


def request_reply(turn: Turn, endpoint: Endpoint, body: RequestBody, **notes: object) -> None:
    """Get the model's next message, and store it in one write with `notes`."""
    used = turn.conversation.recall("context_tokens")
    if used and (window := context_window(turn.model)) and _NEARLY_FULL * window < used <= window:
        compact(turn)
    compactions = 0
    while True:
        try:
            reply, usage = endpoint.complete(turn, body)
            break
        except TooLong as error:
            compactions += 1
            if compactions > _MOST_COMPACTIONS or not compact(turn):
                raise Failed(f"{error} The history cannot be shortened further: use a larger model.") from None
    message, refused = reply.message()
    # Endpoints reuse call ids, so the notes on the last reply's calls are cleared in the same write.
    notes |= {"refused": refused, "started": None, "writing": None, "context_tokens": usage.tokens}
    turn.host.record_reply(usage, message, **notes)


def run_tool_calls(turn: Turn, tools: Mapping[str, Tool]) -> Iterator[Message]:
    """Run the calls that have no result. It is lazy, so that each result is stored before the next call starts."""
    for call in wire.unanswered_calls(turn.conversation.messages):
        yield wire.tool_result(call, run_tool(turn, tools, call))


def append_results(turn: Turn, results: Iterable[Message]) -> None:
    for result in results:
        turn.conversation.add(result)


def compact(turn: Turn) -> bool:
    """Shorten the history, and say whether that was possible."""
    shorter = shorten(turn.conversation.messages)
    if shorter is not None:
        turn.conversation.remember(context_tokens=None)
        turn.conversation.compact(shorter)
        turn.host.notice(f"The conversation outgrew the context window of {turn.model}, and was shortened.")
    return shorter is not None
