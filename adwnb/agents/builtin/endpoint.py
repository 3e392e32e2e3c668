"""Getting one reply from the endpoint, with bounded retries."""

import json
import random
import time
from contextlib import closing
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import httpx2
import openai

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import wire
from adwnb.agents.builtin.address import Address
from adwnb.agents.builtin.refusals import Transient, refusal
from adwnb.schema.errors import Failed
from adwnb.schema.usage import Usage

BACKOFF_SECONDS = (0.5, 1, 2, 4, 8)
LONGEST_WAIT_SECONDS = 120
SILENCE_SECONDS = 300.0  # a reasoning model can think for minutes before its first word
_LONGEST_REPLY_BYTES = 100_000_000


class Endpoint:
    def __init__(self, address: Address, http_client: httpx2.Client | None = None) -> None:
        self._address = address
        timeout = httpx2.Timeout(SILENCE_SECONDS, connect=10)
        # The client's own retries would hide paid calls, and do not cover a stream that breaks.
        self._client = openai.OpenAI(
            base_url=address.url, api_key=address.key, timeout=timeout, max_retries=0, http_client=http_client
        )
        self._options: dict[str, dict[str, Any]] = {}

    def complete(self, turn: Turn, body: wire.RequestBody) -> tuple[wire.Reply, Usage]:
        """A whole reply to the conversation, for the caller to record. Replies that break off are recorded here."""
        failures = 0
        while True:
            turn.host.before_model_call()
            try:
                return self._attempt(turn, body)
            except Transient as trouble:
                failures += trouble.weight
                wait = _wait_after(trouble, failures)
                turn.host.show_tool("retry", f"in {wait:.0f} s. {trouble}")
                time.sleep(wait)

    def _attempt(self, turn: Turn, body: wire.RequestBody) -> tuple[wire.Reply, Usage]:
        reply, started = wire.Reply(), time.monotonic()
        try:
            self._receive(turn, body, reply)
        except BaseException as error:
            # A connection that breaks after the reply's last word loses only the usage.
            if not (reply.finish_reason and isinstance(error, Transient)):
                if reply.began:
                    turn.host.record_reply(reply.usage(turn.model, time.monotonic() - started))
                raise
        return reply, reply.usage(turn.model, time.monotonic() - started)

    def _receive(self, turn: Turn, body: wire.RequestBody, reply: wire.Reply) -> None:
        try:
            with closing(self._post(turn, body)) as response:
                self._read(turn, response, reply)
        except openai.APIStatusError as error:
            raise self._refusal(turn, error.status_code, error.body, error.response.headers) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise Transient(f"{self._name(turn)} timed out.", weight=3) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            cause = self._address.redact(str(error.__cause__ or error))
            raise Transient(f"The connection to {self._name(turn)} failed: {cause}.") from None

    def _post(self, turn: Turn, body: wire.RequestBody) -> httpx2.Response:
        defaults = {"model": turn.model, "stream": True, "stream_options": {"include_usage": True}}
        options = self._options.setdefault(turn.model, defaults)
        headers = {"X-Adwnb-Run": quote(turn.run_id), "X-Adwnb-Command": quote(turn.command.name)}
        content = body.encode(turn.conversation.messages, options)
        try:
            # The client's typed stream takes several times the CPU, and drops the connection after each reply.
            return self._client.post(
                wire.PATH, cast_to=httpx2.Response, content=content, options={"headers": headers}, stream=True
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not _adapt(options, str(error.body), turn):
                raise
        return self._post(turn, body)

    def _read(self, turn: Turn, response: httpx2.Response, reply: wire.Reply) -> None:
        if "event-stream" not in response.headers.get("content-type", ""):
            return self._take(turn, response.read(), reply, streamed=False)
        # Reading to the end keeps the connection for the next request, if the end is marked.
        has_end = "content-length" in response.headers or "transfer-encoding" in response.headers
        for event in wire.events(response.iter_bytes()):
            if event == wire.END_OF_STREAM:
                reply.finish_reason = reply.finish_reason or ("stop" if reply.began else None)
                if not has_end:
                    break
            elif response.num_bytes_downloaded > _LONGEST_REPLY_BYTES:
                reply.finish_reason = "length"
                break
            else:
                self._take(turn, event, reply)
        if not reply.finish_reason:
            raise Transient(f"The reply of {self._name(turn)} stopped before its end.")
        return None

    def _take(self, turn: Turn, data: bytes, reply: wire.Reply, streamed: bool = True) -> None:
        try:
            chunk = json.loads(data.decode(errors="replace"))
            if error := chunk.get("error"):
                reply.finish_reason = None
                raise self._refusal(turn, 500, error, httpx2.Headers())
            if "choices" not in chunk and not streamed:
                raise ValueError
            text = reply.take(chunk)
        except (ValueError, AttributeError, LookupError, TypeError):
            sample = self._address.redact(data.decode(errors="replace"))[:80]
            raise Transient(f"{self._name(turn)} sent no chat completion: {sample!r}. Check OPENAI_BASE_URL.") from None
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


def _adapt(options: dict[str, Any], complaint: str, turn: Turn) -> bool:
    """Change a model's options as the endpoint asks, each at most once, and say whether there was a change."""
    if "stream_options" in complaint and "stream_options" in options:
        del options["stream_options"]
        return True
    if "tools with reasoning_effort" in complaint and "reasoning_effort" not in options:
        options["reasoning_effort"] = "none"
        turn.host.notice(f"{turn.model} cannot both reason and use tools on this API, so its reasoning is turned off.")
        return True
    return False


@lru_cache(maxsize=4)
def connect(address: Address) -> Endpoint:
    """One client, and so one connection, serves every phase."""
    return Endpoint(address)
