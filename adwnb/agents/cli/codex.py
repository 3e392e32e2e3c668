"""Codex."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from adwnb.agents.cli import providers
from adwnb.agents.cli.adapter import Adapter, Job, Launch
from adwnb.agents.cli.events import Error, Event, Finished, Started, Text, ToolEnded, ToolStarted, Used
from adwnb.agents.commands import BUILTIN_TOOLS
from adwnb.schema.config import Tier
from adwnb.schema.errors import UsageError
from adwnb.schema.usage import Usage

_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
_SWITCHED_OFF = (
    *("apps", "plugins", "hooks", "multi_agent", "goals", "image_generation", "browser_use", "computer_use"),
    *("shell_snapshot", "unbounded_connection_retries"),
)


class Codex(Adapter):
    name = "codex"
    install = "npm install -g @openai/codex@0.177.4"
    session_files = ("sessions/**/*",)
    needed_tools = BUILTIN_TOOLS  # it reads with its shell, which can also write

    def __init__(self) -> None:
        self._session = ""
        self._read_up_to = 0
        self._last_item = ""

    @property
    def default_models(self) -> Mapping[Tier, str]:
        return {"light": "gpt-6-luna", "base": "gpt-6.2-sol", "heavy": "gpt-6.3-astra"}

    def locate(self) -> Path:
        program = super().locate()
        if not all(path.is_file() for path in self.logins().values()):
            raise UsageError("The backend codex has no key or login. Set OPENAI_API_KEY, or run `codex login`.")
        return program

    def credentials(self, model: str) -> Sequence[str]:
        return (*_KEYS, "OPENAI_ORGANIZATION", "OPENAI_PROJECT")

    def logins(self) -> Mapping[str, Path]:
        folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        return {} if _key_name() or providers.endpoint() else {"auth.json": folder / "auth.json"}

    def launch(self, job: Job) -> Launch:
        if job.tools and not job.read_only and job.tools != set(BUILTIN_TOOLS):
            missing = ", ".join(sorted(set(BUILTIN_TOOLS) - job.tools))
            raise UsageError(f"The backend codex cannot work without {missing}. Add that to the command's `tools`.")
        arguments = ["exec", "--json", "--skip-git-repo-check", "--ignore-rules", "--model", job.model]
        arguments += ["--sandbox", _sandbox(job), *(["resume", job.session] if job.session else []), "-"]
        # The project's own settings, hooks and MCP servers stay off, since this home has never trusted it.
        settings = "".join(f"{name} = {_toml(value)}\n" for name, value in _settings(job).items())
        return Launch(arguments, {"CODEX_HOME": str(job.state)}, {"config.toml": settings})

    def parse(self, line: dict[str, Any], job: Job) -> Iterator[Event]:
        match line:
            case {"type": "thread.started", "thread_id": session} if job.session not in (None, session):
                yield Error(f"Codex did not continue the session {job.session}.", session_lost=True)
            case {"type": "thread.started", "thread_id": session}:
                self._session = session
                yield Started(session)
            case _ if not self._session:
                pass  # it is answering without the conversation
            case {"type": "item.started", "item": item}:
                yield from _tool_start(item)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                yield Text(f"\n\n{text}" if self._last_item == "text" else text)
                self._last_item = "text"
            case {"type": "item.completed", "item": {"type": "command_execution" | "file_change"} as item}:
                self._last_item = "tool"
                yield from self._logged_calls(job)
                yield ToolEnded(item["id"], item.get("aggregated_output", ""), item["status"] == "completed")
            case {"type": "turn.completed", "usage": totals}:
                yield Finished()
                yield from self._logged_calls(job)
                yield from _since_last(totals, job)
            case {"type": "turn.failed", "error": {"message": message}}:
                yield Error(message)
                yield from self._logged_calls(job)

    def _logged_calls(self, job: Job) -> Iterator[Used]:
        """Its output has only a total, after a turn that went well. Budgets and prices need each call as it is made."""
        for path in filter(Path.is_file, job.state.glob(f"sessions/**/rollout-*{self._session}.jsonl")):
            with path.open("rb") as log:
                log.seek(self._read_up_to)
                lines = [line for line in log if line.endswith(b"\n")]
            self._read_up_to += sum(map(len, lines))
            for line in lines:
                with suppress(ValueError, LookupError, TypeError):  # a line about something else
                    yield from _since_last(json.loads(line)["payload"]["info"]["total_token_usage"], job)


def _since_last(totals: dict[str, int], job: Job) -> Iterator[Used]:
    """Totals run over the whole session, and their input includes the cache."""
    prompt, read, written, output = (totals.get(name, 0) - job.memory.get(name, 0) for name in _COUNTS)
    if prompt > 0:
        job.memory.update({name: totals.get(name, 0) for name in _COUNTS})
        yield Used(
            Usage(
                model=job.model,
                input_tokens=prompt - read - written,
                cache_read_tokens=read,
                cache_write_tokens=written,
                output_tokens=output,
            )
        )


def _tool_start(item: dict[str, Any]) -> Iterator[ToolStarted]:
    if item["type"] == "command_execution":
        yield ToolStarted(item["id"], "shell", {"command": item["command"]})
    elif item["type"] == "file_change":
        yield ToolStarted(item["id"], "apply_patch", {"path": ", ".join(change["path"] for change in item["changes"])})


def _sandbox(job: Job) -> str:
    """Its own sandbox cannot start inside ours. With no shell, "read-only" needs none and refuses patches."""
    if not job.tools:
        return "read-only"
    if job.sandboxed:
        return "danger-full-access"
    return "read-only" if job.read_only else "workspace-write"


def _settings(job: Job) -> dict[str, object]:
    provider: dict[str, object] = {"name": "OpenAI", "http_headers": dict(job.headers)}
    provider |= {"env_key": key} if (key := _key_name()) else {"requires_openai_auth": not providers.endpoint()}
    provider["env_http_headers"] = {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"}
    if url := providers.endpoint():
        provider |= {"name": "endpoint", "base_url": url}  # by the name "OpenAI" it would expect OpenAI's extras
    return {
        "model_provider": "adwnb",
        "model_providers": {"adwnb": provider},
        "approval_policy": "never",
        "allow_login_shell": False,  # it would reset PATH, and lose the project's environment
        "shell_environment_policy": {"exclude": _KEYS},
        "features": dict.fromkeys(_SWITCHED_OFF, False) | {"shell_tool": bool(job.tools)},
        "web_search": "disabled",
        "check_for_update_on_startup": False,
        **{name: {"enabled": False} for name in ("analytics", "feedback", "agents")},
    }


def _key_name() -> str | None:
    """OPENAI_BASE_URL may be anybody's endpoint, so it gets the key that goes with it, and never a login."""
    return next(filter(os.environ.get, ["OPENAI_API_KEY"] if providers.endpoint() else _KEYS), None)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(inner)}" for name, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
