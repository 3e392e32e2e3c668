"""Holding `[tools]` against the tools that a run has."""

from adwnb.agents.commands import BUILTIN_TOOLS
from adwnb.engine.session import Session
from adwnb.schema.errors import UsageError, suggest


def check_policies(session: Session) -> None:
    """A misspelt name must not leave a tool allowed. One that a command lists may belong to another workflow."""
    policies = session.config.tools
    if not policies:
        return
    listed = {name for command in session.commands.all() for name in command.tools or ()}
    known = {*BUILTIN_TOOLS, *session.functions, *listed}
    for name in policies:
        if name not in known:
            raise UsageError(f"[tools] has the unknown tool {name!r}. {suggest(name, known)}")
    backends = session.config.backend, *session.config.backends.values()
    if "local" in backends and {policies.get("edit_file"), policies.get("write_file")} & {"ask", "deny"}:
        raise UsageError("The backend local edits without tools, so [tools] cannot hold it. Use the backend openai.")
