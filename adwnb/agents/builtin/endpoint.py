"""Getting one reply from the endpoint, with bounded retries."""

import json
import random
import time
from contextlib import closing
from functools import lru_cache
from urllib.parse import quote

import httpx2
import openai

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import responses, wire
from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.dialect import Dialect
from adwnb.agents.builtin.negotiation import Negotiation
from adwnb.agents.builtin.refusals import Transient, refusal
from adwnb.agents.builtin.request_body import RequestBody
from adwnb.schema.errors import Failed
from adwnb.schema.usage import Usage

BACKOFF_SECONDS = (0.5, 1, 2, 4, 8)
LONGEST_WAIT_SECONDS = 120
SILENCE_SECONDS = 300.0  # a reasoning model can think for minutes before its first word
_LONGEST_REPLY_BYTES = 100_000_000


class _AskDifferently(Exception):
    """The request was refused, and the next one will differ."""


class Endpoint:
    def __init__(self, address: Address, http_client: httpx2.Client | None = None) -> None:
        self._address = address
        timeout = httpx2.Timeout(SILENCE_SECONDS, connect=10)
        # The client's own retries would hide paid calls, and do not cover a stream that breaks.
        self._client = openai.OpenAI(
            **address.client_options(), timeout=timeout, max_retries=0, http_client=http_client
        )
        self._negotiation = Negotiation()

    def complete(self, turn: Turn, body: RequestBody) -> tuple[wire.Reply, Usage]:
        """A whole reply to the conversation, for the caller to record. Replies that break off are recorded here."""
        failures = 0
        while True:
            turn.host.before_model_call()
            try:
                return self._attempt(turn, body)
            except _AskDifferently:
                continue
            except Transient as trouble:
                failures += trouble.weight
                wait = _wait_after(trouble, failures)
                turn.host.show_tool("retry", f"in {wait:.0f} s. {trouble}")
                time.sleep(wait)

    def _attempt(self, turn: Turn, body: RequestBody) -> tuple[wire.Reply, Usage]:
        wanted = body.dialect(turn, self._address)
        dialect = self._negotiation.agreed(turn, wanted)
        reply, started = (responses.Reply if dialect.responses else wire.Reply)(turn.model), time.monotonic()
        try:
            self._receive(turn, body, wanted, dialect, reply)
        except BaseException as error:
            # A connection that breaks after the reply's last word loses only the usage.
            if not (reply.finish_reason and isinstance(error, Transient)):
                if reply.began:
                    turn.host.record_reply(reply.usage(time.monotonic() - started))
                raise
        return reply, reply.usage(time.monotonic() - started)

    def _receive(self, turn: Turn, body: RequestBody, wanted: Dialect, dialect: Dialect, reply: wire.Reply) -> None:
        try:
            with closing(self._post(turn, body, dialect)) as response:
                self._read(turn, response, reply)
        except openai.APIStatusError as error:
            if self._negotiation.give_way(turn, wanted, dialect, error.status_code, str(error.body)):
                raise _AskDifferently from None
            raise self._refusal(turn, error.status_code, error.body, error.response.headers) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise Transient(f"{self._name(turn)} timed out.", weight=3) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            cause = self._address.redact(str(error.__cause__ or error))
            raise Transient(f"The connection to {self._name(turn)} failed: {cause}.") from None

    def _post(self, turn: Turn, body: RequestBody, dialect: Dialect) -> httpx2.Response:
        headers = {"X-Adwnb-Run": quote(turn.run_id), "X-Adwnb-Command": quote(turn.command.name)}
        content = body.encode(turn.conversation, dialect)
        # The client's typed stream takes several times the CPU, and drops the connection after each reply.
        return self._client.post(
            dialect.path, cast_to=httpx2.Response, content=content, options={"headers": headers}, stream=True
        )

    def _read(self, turn: Turn, response: httpx2.Response, reply: wire.Reply) -> None:
        if "event-stream" not in response.headers.get("content-type", ""):
            return self._take(turn, response.read(), reply, streamed=False)
        # Reading to the end keeps the connection for the next request, if the end is marked.
        has_end = "content-length" in response.headers or "transfer-encoding" in response.headers
        for event in wire.events(response.iter_bytes()):
            if event == wire.END_OF_STREAM:
                reply.take_end()
                if not has_end:
                    break
            elif response.num_bytes_downloaded > _LONGEST_REPLY_BYTES:
                reply.finish_reason = "length"
                break
            else:
                self._take(turn, event, reply)
                if not has_end and reply.finish_reason and isinstance(reply, responses.Reply):
                    break
        if not reply.finish_reason:
            raise Transient(f"The reply of {self._name(turn)} stopped before its end.")
        return None

    def _take(self, turn: Turn, data: bytes, reply: wire.Reply, streamed: bool = True) -> None:
        try:
            chunk = json.loads(data.decode(errors="replace"))
            if error := reply.error_in(chunk):
                if chunk.get("response"):  # it may say what the failure cost
                    reply.take(chunk)
                reply.finish_reason = None
                raise self._refusal(turn, 500, error, httpx2.Headers())
            text = reply.take(chunk) if streamed else reply.take_whole(chunk)
        except (ValueError, AttributeError, LookupError, TypeError):
            sample = self._address.redact(data.decode(errors="replace"))[:80]
            raise Transient(f"{self._name(turn)} sent no model reply: {sample!r}. Check OPENAI_BASE_URL.") from None
        if text:
            turn.host.show_text(text)

    def _refusal(self, turn: Turn, status: int, error: object, headers: httpx2.Headers) -> Exception:
        return refusal(status, json.loads(self._address.redact(json.dumps(error))), headers, self._name(turn))

    def _name(self, turn: Turn) -> str:
        return f"{turn.model} at {self._address}"


def _wait_after(trouble: Transient, failures: int) -> float:
    if failures > len(BACKOFF_SECONDS):
        raise Failed(f"{trouble} Retries did not help; resume the run when the endpoint works.") from None
    if trouble.wait and trouble.wait > LONGEST_WAIT_SECONDS:
        raise Failed(f"{trouble} It asks for a wait of {trouble.wait:.0f} s; resume the run after that.") from None
    # Jitter keeps parallel runs from coming back all at once.
    return BACKOFF_SECONDS[failures - 1] * random.uniform(0.8, 1) if trouble.wait is None else trouble.wait


@lru_cache(maxsize=4)
def connect(address: Address) -> Endpoint:
    """One client, and so one connection, serves every phase."""
    return Endpoint(address)
