"""Asking the embedded model. Each reply is stored, so a resumed run does not wait for it again."""

import json
from functools import lru_cache
from typing import Any

import httpx2

from adwnb.agents.backend import Turn
from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.dialect import Dialect
from adwnb.agents.builtin.endpoint import Endpoint
from adwnb.agents.builtin.refusals import TooLong
from adwnb.agents.builtin.request_body import RequestBody
from adwnb.agents.local.query import Query
from adwnb.agents.local.server import shared_server
from adwnb.agents.local.weights import ensure_model
from adwnb.journal.conversation import Conversation
from adwnb.schema.errors import Failed
from adwnb.schema.names import digest


def sample(turn: Turn, query: Query, name: str) -> str:
    """The reply to `query`. `name` tells it from the others of this call, whose prompts may be the same."""
    key = digest(turn.run_id, turn.conversation.name, name)
    if (stored := turn.conversation.recall(key)) is not None:
        return str(stored)
    server = shared_server(ensure_model(turn.host))
    try:
        reply, usage = _connect(Address(server.url, server.key)).complete(turn, _Body(query, seed=int(key[:7], 16)))
    except TooLong as error:
        raise Failed(f"The prompt of /{turn.command.name} is too long for the embedded model. {error}") from None
    notes: dict[str, Any] = {key: reply.text}
    turn.host.record_reply(usage.model_copy(update={"cost_usd": 0.0}), **notes)
    return reply.text


@lru_cache(maxsize=1)
def _connect(address: Address) -> Endpoint:
    # With HTTP_PROXY set, the code in a prompt would otherwise leave the machine.
    return Endpoint(address, httpx2.Client(trust_env=False))


class _Body(RequestBody):
    """One short exchange, sent in place of the conversation."""

    def __init__(self, query: Query, seed: int) -> None:
        messages = [{"role": "system", "content": query.system}, {"role": "user", "content": query.prompt}]
        if query.begin:
            messages.append({"role": "assistant", "content": query.begin})
        self._fields: dict[str, Any] = {
            "messages": messages,
            "temperature": query.temperature,
            "max_tokens": query.max_tokens,
            "stop": query.stop,
            "seed": seed,
        }
        if query.choices:
            self._fields["grammar"] = "root ::= " + " | ".join(map(json.dumps, query.choices))
        if query.schema:
            self._fields["response_format"] = {"type": "json_schema", "json_schema": {"schema": query.schema}}

    def dialect(self, turn: Turn, address: Address) -> Dialect:
        return Dialect(turn.model, images=False)

    def encode(self, conversation: Conversation, dialect: Dialect) -> bytes:
        return json.dumps(dialect.options() | self._fields, ensure_ascii=False).encode(errors="replace")
