"""Claude Code."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from adwnb.agents.cli.adapter import Adapter, Job, Launch
from adwnb.agents.cli.events import Error, Event, Finished, Started, Text, ToolEnded, ToolStarted, Used
from adwnb.schema.config import Tier
from adwnb.schema.errors import UsageError
from adwnb.schema.usage import Usage

_TOOLS = {"bash": "Bash", "read_file": "Read,Grep,Glob", "edit_file": "Edit", "write_file": "Write"}
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
# Not --bare, which would shut out a subscription. The "user" whose settings are read is the empty state folder.
_PLAIN = ("--safe-mode", "--setting-sources", "user", "--strict-mcp-config", "--disable-slash-commands")
_SWITCHED_OFF = ("NONESSENTIAL_TRAFFIC", "BACKGROUND_TASKS", "AUTO_MEMORY")
_COUNTS = {  # ours: in a reply, in the closing totals
    "input_tokens": ("input_tokens", "inputTokens"),
    "cache_read_tokens": ("cache_read_input_tokens", "cacheReadInputTokens"),
    "cache_write_tokens": ("cache_creation_input_tokens", "cacheCreationInputTokens"),
    "output_tokens": ("output_tokens", "outputTokens"),
}


class Claude(Adapter):
    name = "claude"
    install = "npm install -g @anthropic-ai/claude-code@2.1.358"
    session_files = ("projects/**/*",)

    def __init__(self) -> None:
        self._streaming: dict[str, Any] | None = None
        self._booked: Counter[str] = Counter()

    @property
    def default_models(self) -> Mapping[Tier, str]:
        return {"light": "haiku", "base": "sonnet", "heavy": "opus"}

    def locate(self) -> Path:
        program = super().locate()
        if not all(path.is_file() for path in self.logins().values()):
            raise UsageError(
                "The backend claude has no key or login file. Set ANTHROPIC_API_KEY, "
                "or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`."
            )
        return program

    def credentials(self, model: str) -> Sequence[str]:
        return (*_KEYS, "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_DEFAULT_*_MODEL")

    def logins(self) -> Mapping[str, Path]:
        folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        return {} if any(map(os.environ.get, _KEYS)) else {".credentials.json": folder / ".credentials.json"}

    def launch(self, job: Job) -> Launch:
        tools = ",".join(_TOOLS[name] for name in sorted(job.tools))
        arguments = ["-p", *_PLAIN, "--output-format", "stream-json", "--verbose", "--include-partial-messages"]
        # It refuses to skip permissions as root, so the tools are allowed by name.
        arguments += ["--permission-mode", "dontAsk", "--tools", tools, "--allowedTools", tools, "--model", job.model]
        arguments += ["--resume", job.session] if job.session else []
        # Without the project's settings, which can start programs, it does not look for the instructions either.
        if notes := [path for name in ("CLAUDE.md", "AGENTS.md") if (path := job.worktree / name).is_file()]:
            arguments += ["--append-system-prompt-file", str(notes[0])]
        headers = [os.environ.get("ANTHROPIC_CUSTOM_HEADERS"), *map(": ".join, job.headers.items())]
        env = {f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF} | {
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CONFIG_DIR": str(job.state),
            "CLAUDE_CODE_TMPDIR": str(job.state / "tmp"),
            "CLAUDE_ENV_FILE": str(job.state / "before-each-command.sh"),
            "ANTHROPIC_CUSTOM_HEADERS": "\n".join(filter(None, headers)),
        }
        return Launch(arguments, env, {"before-each-command.sh": f"unset {' '.join(_KEYS)} ANTHROPIC_CUSTOM_HEADERS\n"})

    def parse(self, line: dict[str, Any], job: Job) -> Iterator[Event]:
        match line:
            case {"type": "system", "subtype": "init", "session_id": session}:
                yield Started(session)
            case {"type": "stream_event", "event": event}:
                yield from self._stream_event(event)
            case {"type": "assistant", "message": message} if not line.get("is_api_error_message"):
                yield from self._reply(message)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block["type"] == "tool_result":
                        yield ToolEnded(block["tool_use_id"], _text(block.get("content")), not block.get("is_error"))
            case {"type": "result"}:
                yield _ending(line)
                yield from self._not_streamed(line.get("model_usage_since_last_result") or {})

    def _stream_event(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "message_start", "message": message}:
                yield from self._drop_broken_reply()
                self._streaming = message
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
                yield Text(text)
            case {"type": "message_delta", "usage": final} if message := self._streaming:
                self._streaming = None
                counts = {ours: final.get(key) or message["usage"].get(key) or 0 for ours, (key, _) in _COUNTS.items()}
                yield self._book(message["model"], counts)

    def _reply(self, message: dict[str, Any]) -> Iterator[Event]:
        """After a stream has failed, it asks again without one."""
        streamed = self._streaming is not None and message["stop_reason"] is None
        if not streamed:
            yield from self._drop_broken_reply()
        for block in message["content"]:
            if block["type"] == "tool_use":
                yield ToolStarted(block["id"], block["name"], block["input"])
            elif block["type"] == "text" and not streamed:
                yield Text(block["text"])

    def _drop_broken_reply(self) -> Iterator[Event]:
        if self._streaming:
            self._streaming = None
            yield Error("The model's reply broke off.")

    def _not_streamed(self, totals: dict[str, Any]) -> Iterator[Event]:
        """The totals of this start also hold the calls that it did not show, such as one to shorten the history."""
        booked = self._booked.copy()  # a gateway may answer under another name than it was asked by
        for model, total in totals.items():
            counts = Counter({ours: total[key] for ours, (_, key) in _COUNTS.items()})
            rest, booked = counts - booked, booked - counts
            if rest:
                yield self._book(model, {name: rest[name] for name in _COUNTS})

    def _book(self, model: str, counts: dict[str, int]) -> Used:
        self._booked.update(counts)
        return Used(Usage.model_validate({"model": model, **(counts if any(counts.values()) else {})}))


def _ending(result: dict[str, Any]) -> Finished | Error:
    """The `subtype` says "success" after a model's error too."""
    if not result["is_error"]:
        return Finished()
    message = result.get("result") or " ".join(result.get("errors") or ()) or result["subtype"]
    return Error(message, session_lost=result.get("startup_failure_reason") == "resume_target_not_found")


def _text(content: str | list[dict[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content or ())
