"""A model that answers from a script, over real HTTP."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from adwnb.testing import protocol
from adwnb.testing.server import Server
from adwnb.testing.steps import Fault, Reply, Request, Step, resolve


@dataclass
class _Progress:
    """How far one run is in one command's script, and which step each history got."""

    steps: Sequence[Step]
    taken: int = 0
    answered: dict[int, int] = field(default_factory=dict)

    def step_for(self, history: int) -> Step:
        if history not in self.answered:
            self.answered[history] = self.taken
            self.taken += 1
        return self.steps[min(self.answered[history], len(self.steps) - 1)]


class ScriptedModel:
    """A Chat Completions, Responses and Messages endpoint on loopback, with one list of steps per command.

    Each run takes a command's steps in order, and the last one repeats. A history that was answered before gets the
    same step again, so a resumed or rewound run sees the same model. Assigning a new list starts that script afresh.
    The script named `default` answers a request that names no command, or a command with no script.
    """

    def __init__(self, **script: Sequence[Step]) -> None:
        self.script = script
        self.requests: list[Request] = []
        self._progress: dict[tuple[str, str], _Progress] = {}
        self._cached: set[int] = set()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._server = Server(self._answer)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def env(self) -> dict[str, str]:
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "scripted-dummy-key"}

    @property
    def anthropic_env(self) -> dict[str, str]:
        return {"ANTHROPIC_BASE_URL": self.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "scripted-dummy-key"}

    def _answer(self, request: Request) -> Reply | Fault:
        self.requests.append(request)
        if problem := protocol.history_problem(request.messages):
            return Fault(400, f"Invalid history: {problem}")
        if not (steps := self.script.get(request.command) or self.script.get("default")):
            return Fault(400, f"The scripted model has no script for the command {request.command!r}")
        prefixes = _prefixes(request)
        history, prompt_tokens = prefixes[-1]
        with self._lock:
            progress = self._progress.get((request.run_id, request.command))
            if progress is None or progress.steps is not steps:
                progress = self._progress[request.run_id, request.command] = _Progress(steps)
            step = progress.step_for(history)
        try:
            answer = resolve(step, request)  # outside the lock, since a step may block on purpose
        except Exception as error:
            answer = Fault(400, f"A step of the script raised {error!r}")
        with self._lock:
            if isinstance(answer, Fault) or answer.broken:
                progress.answered.pop(history, None)
            elif answer.usage:
                cached_tokens = max((tokens for prefix, tokens in prefixes if prefix in self._cached), default=0)
                request.usage = protocol.usage(answer, prompt_tokens, cached_tokens)
                self._cached.add(history)
        return answer


def _prefixes(request: Request) -> list[tuple[int, int]]:
    """A hash and a token count for the history up to each message, as a provider's prompt cache sees it."""
    prefixes = []
    prefix, size = hash(request.run_id), 0
    for part in (request.body.get("tools"), *request.messages):
        text = json.dumps(part)
        prefix, size = hash((prefix, text)), size + len(text)
        prefixes.append((prefix, size // protocol.CHARACTERS_PER_TOKEN))
    return prefixes
