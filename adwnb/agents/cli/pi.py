"""The pi coding agent."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from adwnb.agents.cli import providers
from adwnb.agents.cli.adapter import Job, Launch
from adwnb.agents.cli.events import Error, Event, Finished, Started, Text, ToolEnded, ToolStarted, Used
from adwnb.schema.usage import Usage

_TOOLS = {"bash": "bash", "read_file": "read,grep,find,ls", "edit_file": "edit", "write_file": "write"}
_PLAIN = ("--no-approve", "--no-extensions", "--no-mcp", "--no-skills", "--no-prompt-templates")


class Pi(providers.ManyProviders):
    name = "pi"
    install = "npm install -g @earendil-works/pi-coding-agent@1.11.0 (with Node 22.19 or newer)"
    session_files = ("sessions/**/*",)

    def logins(self) -> Mapping[str, Path]:
        folder = Path(os.environ.get("PI_CODING_AGENT_DIR") or Path.home() / ".pi" / "agent")
        return {} if providers.endpoint() else {"auth.json": folder / "auth.json"}

    def launch(self, job: Job) -> Launch:
        provider, model = providers.split(job.model)
        tools = ",".join(_TOOLS[name] for name in sorted(job.tools))
        arguments = ["-p", "--mode", "json", *_PLAIN, "--provider", provider, "--model", model]
        arguments += ["--tools", tools] if tools else ["--no-tools"]
        arguments += [
            "--session-dir",
            str(job.state / "sessions"),
            *(["--session", job.session] if job.session else []),
        ]
        env = {"PI_CODING_AGENT_DIR": str(job.state), "PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        if provider != providers.ENDPOINT:
            return Launch(arguments, env)
        endpoint = {
            "baseUrl": providers.endpoint(),
            "api": "openai-completions",
            "apiKey": "$OPENAI_API_KEY" if os.environ.get("OPENAI_API_KEY") else "none",
            # pi would run a value that begins with ! as a command.
            "headers": {name: value.replace("$", "$$").replace("!", "$!") for name, value in job.headers.items()},
            "models": [{"id": model}],
        }
        return Launch(arguments, env, {"models.json": json.dumps({"providers": {provider: endpoint}})})

    def parse(self, line: dict[str, Any], job: Job) -> Iterator[Event]:
        match line:
            case {"type": "session", "id": session}:
                yield Started(session)
            case {"type": "message_update", "assistantMessageEvent": {"type": "text_delta", "delta": text}}:
                yield Text(text)
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                yield from _reply(message, job.model)
            case {"type": "tool_execution_end", "toolCallId": call}:
                output = "".join(part.get("text", "") for part in line["result"].get("content", ()))
                yield ToolEnded(call, output, not line.get("isError"))
            case {"type": "compaction_end", "result": {"usage": usage}}:
                yield from _used(usage, job.model)


def _reply(message: dict[str, Any], model: str) -> Iterator[Event]:
    calls = [part for part in message["content"] if part["type"] == "toolCall"]
    if message["stopReason"] in ("error", "aborted"):
        yield Error(message.get("errorMessage") or message["stopReason"])
    elif calls:
        yield from (ToolStarted(call["id"], call["name"], call["arguments"]) for call in calls)
    else:
        yield Finished()
    yield from _used(message["usage"], model, failed=message["stopReason"] in ("error", "aborted"))


def _used(usage: dict[str, Any], model: str, *, failed: bool = False) -> Iterator[Used]:
    """pi writes zero for what it does not know."""
    if usage["totalTokens"]:
        yield Used(
            Usage(
                model=model,
                input_tokens=usage["input"],
                cache_read_tokens=usage["cacheRead"],
                cache_write_tokens=usage["cacheWrite"],
                output_tokens=usage["output"],
                cost_usd=usage["cost"]["total"] or None,
            )
        )
    elif not failed:
        yield Used(Usage(model=model))
