"""OpenCode."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from adwnb.agents.cli import providers
from adwnb.agents.cli.adapter import Job, Launch
from adwnb.agents.cli.events import Error, Event, Finished, Started, Text, ToolEnded, ToolStarted, Used
from adwnb.schema.usage import Usage

_SWITCHED_OFF = (
    *("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PROJECT_CONFIG", "EXTERNAL_SKILLS", "CLAUDE_CODE_SKILLS"),
)


class OpenCode(providers.ManyProviders):
    name = "opencode"
    install = "npm install -g opencode-ai@1.19.5"
    session_files = ("data/opencode/*.db", "data/opencode/*.db-wal", "data/opencode/storage/**/*")

    def logins(self) -> Mapping[str, Path]:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        return {} if providers.endpoint() else {"data/opencode/auth.json": data / "opencode" / "auth.json"}

    def launch(self, job: Job) -> Launch:
        provider, model = providers.split(job.model)
        # A title saves the model call that would think one up.
        arguments = ["run", "--pure", "--format", "json", "--title", "adwnb", "--model", f"{provider}/{model}"]
        arguments += ["--session", job.session] if job.session else []
        settings = {"permission": _permissions(job), "snapshot": False, "share": "disabled"}
        settings |= {"formatter": False, "lsp": False}
        env = {f"XDG_{kind.upper()}_HOME": str(job.state / kind) for kind in ("data", "config", "state", "cache")}
        env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF}
        # Without its project settings, which can start programs, it does not look for the instructions either.
        notes = [path for name in ("AGENTS.md", "CLAUDE.md") if (path := job.worktree / name).is_file()]
        settings["instructions"] = [str(path) for path in notes[:1]]
        if provider == providers.ENDPOINT:
            options = {"baseURL": providers.endpoint(), "apiKey": "{env:OPENAI_API_KEY}", "headers": dict(job.headers)}
            endpoint = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {model: {}}}
            settings["provider"] = {provider: endpoint}
            env["OPENCODE_DISABLE_DEFAULT_PLUGINS"] = "1"  # they serve logins
        # At each start it installs a package for plugins, unless it finds that done.
        packages = {"dependencies": {"@opencode-ai/plugin": "*"}}
        files = {
            "config/opencode/node_modules/.keep": "",
            "config/opencode/package.json": json.dumps(packages),
            "config/opencode/package-lock.json": json.dumps({"packages": {"": packages}}),
        }
        return Launch(arguments, env | {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}, files)

    def parse(self, line: dict[str, Any], job: Job) -> Iterator[Event]:
        match line:
            case {"type": "step_start", "sessionID": session}:
                yield Started(session)
            case {"type": "text", "part": {"text": text}}:
                yield Text(text)
            case {"type": "tool_use", "part": {"callID": call, "tool": tool, "state": state}}:
                yield ToolStarted(call, tool, state.get("input") or {})
                yield ToolEnded(call, state.get("output") or state.get("error") or "", state["status"] == "completed")
            case {"type": "step_finish", "part": part}:
                if part["reason"] in ("stop", "length"):
                    yield Finished()
                yield Used(_usage(part, job.model))
            case {"type": "error", "error": error}:
                yield Error(error.get("data", {}).get("message") or error["name"])


def _permissions(job: Job) -> dict[str, str]:
    """It has one permission for editing and writing, so both must be allowed."""
    allowed = ["bash"] if "bash" in job.tools else []
    allowed += ["read", "grep", "glob", "list"] if "read_file" in job.tools else []
    allowed += ["edit"] if {"edit_file", "write_file"} <= job.tools else []
    allowed += ["external_directory"] if job.sandboxed else []
    return {"*": "deny"} | dict.fromkeys(allowed, "allow")


def _usage(step: dict[str, Any], model: str) -> Usage:
    """OpenCode writes zero for what it does not know."""
    tokens = step["tokens"]
    usage = Usage(
        model=model,
        input_tokens=tokens["input"],
        cache_read_tokens=tokens["cache"]["read"],
        cache_write_tokens=tokens["cache"]["write"],
        output_tokens=tokens["output"] + tokens["reasoning"],
        cost_usd=step["cost"] or None,
    )
    return usage if usage.tokens else Usage(model=model)
