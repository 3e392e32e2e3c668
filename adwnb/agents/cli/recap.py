"""The prompt for a CLI, with whatever of the conversation its session has not seen."""

from collections.abc import Sequence

from adwnb.journal.conversation import Message
from adwnb.schema.text import clip, one_line

_GO_ON = "You were interrupted. Look at the files as they are now, finish the last request, and answer as it asks."


def prompt_for(unseen: Sequence[Message]) -> str:
    asks = bool(unseen) and unseen[-1]["role"] == "user"
    earlier, prompt = (unseen[:-1], str(unseen[-1]["content"])) if asks else (unseen, _GO_ON)
    if not earlier:
        return prompt
    recap = clip("\n\n".join(filter(None, map(_retold, earlier))), 40_000)
    return f"# The conversation so far\n\n{recap}\n\n# Now\n\n{prompt}"


def _retold(message: Message) -> str:
    text = str(message.get("content") or "")
    if message["role"] == "user":
        return f"You were asked:\n{clip(text, 16_000)}"
    if calls := [call["function"] for call in message.get("tool_calls") or ()]:
        return "\n".join(one_line(f"You called {call['name']} {call['arguments']}", 160) for call in calls)
    return f"You answered:\n{clip(text, 2000)}" if message["role"] == "assistant" else ""
