"""One conversation in openai-agents, stored in an SQLite session."""

import subprocess

from agents import Agent, Runner, SQLiteSession, function_tool, set_default_openai_api, set_tracing_disabled


@function_tool
def bash(command: str) -> str:
    """Run a shell command."""
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout


set_tracing_disabled(True)
set_default_openai_api("chat_completions")
agent = Agent(name="coder", model="gpt-5.4", tools=[bash])
session = SQLiteSession("run", "runs/session.db")
Runner.run_sync(agent, "Look around", session=session, max_turns=10_000)
session.close()
