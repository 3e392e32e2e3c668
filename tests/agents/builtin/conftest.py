import base64
import subprocess
import time

import httpx2
import pytest

from adwnb.agents.backend import Turn
from adwnb.agents.builtin import BuiltinBackend, endpoint
from adwnb.agents.commands import Commands
from adwnb.journal.conversation import Conversation
from adwnb.schema.config import Config
from adwnb.schema.envelopes import Envelope
from adwnb.schema.errors import Failed
from adwnb.schema.output import Output
from adwnb.testing import ScriptedModel


class Agent:
    """The built-in agent in a plain folder, and its host. Each `resume` reads the conversation from disk."""

    def __init__(self, folder, model):
        self.folder, self.model = folder, model
        self.worktree = folder / "worktree"
        self.worktree.mkdir()
        self.turn_limit = 250
        self.text, self.notices, self.tools = "", [], []
        self.part = 0
        self.config, self.tier = Config(), None
        self.dry_run, self.functions = False, {}

    def ask(self, *steps, command="implement", model="gpt-5.4", prompt="Do the task", images=()):
        """Answer a prompt in a new part of the conversation."""
        self.model.script[command] = list(steps)
        self.command, self.model_name = command, model
        self.part += 1
        continues = f"{self.part - 1}.jsonl" if self.part > 1 else None
        Conversation(self.folder, f"{self.part}.jsonl", continues).ask(prompt, "task", images)
        return self.resume()

    def resume(self):
        self.conversation = Conversation(self.folder, f"{self.part}.jsonl")
        turn = Turn(
            run_id="run-1",
            task="task",
            command=Commands(self.folder).get(self.command),
            arguments=["task"],
            previous=None,
            instructions="",
            output_type=Envelope,
            model=self.model_name,
            config=self.config,
            tier=self.tier,
            worktree=self.worktree,
            conversation=self.conversation,
            host=self,
        )
        BuiltinBackend().respond(turn)
        return self.conversation.answer

    def use(self, *calls, **options):
        """What the model is told about these tool calls."""
        self.ask(list(calls), "done", **options)
        return "\n".join(self.results[-len(calls) :])

    @property
    def results(self):
        return [message["content"] for message in self.model.requests[-1].messages if message["role"] == "tool"]

    def before_model_call(self):
        if len(self.conversation.usages) >= self.turn_limit:
            raise Failed("turn limit")

    def record_reply(self, usage, message=None, **notes):
        self.conversation.add_paid(usage, message, notes)

    def record_tool(self, name, detail, ok, seconds):
        self.tools.append((name, detail, ok))

    def show_text(self, text):
        self.text += text

    def show_tool(self, name, detail):
        pass

    def notice(self, text):
        self.notices.append(text)

    def shell(self, command, seconds=None):
        done = subprocess.run(["bash", "-c", command], cwd=self.worktree, capture_output=True, text=True)
        return Output(command=command, exit_code=done.returncode, output=done.stdout + done.stderr, seconds=0)

    def files(self):
        return [str(path.relative_to(self.worktree)) for path in self.worktree.rglob("*") if path.is_file()]


@pytest.fixture
def agent(tmp_path, monkeypatch):
    with ScriptedModel() as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        yield Agent(tmp_path, model)
    endpoint.connect.cache_clear()


@pytest.fixture
def waits(monkeypatch):
    """The pauses between retries, which take no time."""
    seconds = []

    class Clock:
        monotonic = staticmethod(time.monotonic)
        sleep = staticmethod(seconds.append)

    monkeypatch.setattr(endpoint, "time", Clock)
    return seconds


@pytest.fixture(params=["chat", "responses"])
def api(request, agent):
    agent.config = Config(api=request.param)
    return request.param


@pytest.fixture
def shot(agent):
    """A screenshot of one pixel, in the run's folder."""
    path = agent.folder / "home.png"
    pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
    path.write_bytes(base64.b64decode(pixel))
    return path


@pytest.fixture
def sent(monkeypatch):
    """Each request as the HTTP client sends it."""
    requests, send = [], httpx2.Client.send

    def watched(client, request, **options):
        requests.append(request)
        return send(client, request, **options)

    monkeypatch.setattr(httpx2.Client, "send", watched)
    return requests
