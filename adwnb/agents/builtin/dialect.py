"""How to speak to one model at one endpoint, and what to change when it refuses."""

import re
from dataclasses import dataclass
from typing import Any, Self

from adwnb.agents.backend import Turn
from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.refusals import NEEDS_RESPONSES
from adwnb.schema.config import Effort

_NO_RESPONSES = re.compile(r"(responses|operation|model)\b.{0,40}(not supported|unsupported|not enabled)", re.I)
_NO_EFFORT = re.compile(r"reasoning[._ ]effort|['\"]reasoning['\"]|not support (thinking|reasoning)", re.I)


@dataclass(frozen=True)
class Dialect:
    model: str
    responses: bool = False
    effort: Effort | None = None
    images: bool = True
    cache_marks: bool = False
    asks_for_usage: bool = True
    asks_for_reasoning: bool = True

    @classmethod
    def wanted(cls, turn: Turn, address: Address) -> Self:
        api = turn.config.api
        return cls(
            turn.model,
            responses=api == "responses" or (api == "auto" and address.serves_responses),
            effort=turn.command.effort or turn.config.effort.get(turn.tier or "base"),
            images=turn.conversation.recall("images_refused_by") != turn.model,
            # Anthropic caches only what is marked.
            cache_marks=bool(re.search("claude|anthropic", turn.model, re.I)),
        )

    @property
    def path(self) -> str:
        return "/responses" if self.responses else "/chat/completions"

    def options(self) -> dict[str, Any]:
        """The fields of a request that come before its tools and history."""
        options: dict[str, Any] = {"model": self.model, "stream": True}
        if self.responses:
            options |= {
                "store": False,
                "include": ["reasoning.encrypted_content"] if self.asks_for_reasoning else None,
                "reasoning": {"effort": self.effort} if self.effort else None,
                "cache_control": {"type": "ephemeral"} if self.cache_marks else None,
            }
        else:
            usage = {"include_usage": True} if self.asks_for_usage else None
            options |= {"stream_options": usage, "reasoning_effort": self.effort}
        return {name: value for name, value in options.items() if value is not None}

    def changes_for(self, complaint: str, may_switch: bool) -> dict[str, Any]:
        """The fields to change so that the endpoint no longer has this complaint, if there are any."""
        if not self.responses and NEEDS_RESPONSES.search(complaint):
            return {"responses": True} if may_switch else {}
        if not self.responses and self.asks_for_usage and "stream_options" in complaint:
            return {"asks_for_usage": False}
        if self.responses and self.asks_for_reasoning and re.search("encrypted.content", complaint, re.I):
            return {"asks_for_reasoning": False}
        if self.cache_marks and "cache_control" in complaint:
            return {"cache_marks": False}
        if self.effort and _NO_EFFORT.search(complaint):
            return {"effort": None}
        if self.responses and may_switch and _NO_RESPONSES.search(complaint) and "image" not in complaint.lower():
            return {"responses": False}  # Azure also hosts models that are not OpenAI's
        return {}
