"""One conversation in LangGraph, stored by the SQLite checkpointer."""

import subprocess

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver


def bash(command: str) -> str:
    """Run a shell command."""
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout


with SqliteSaver.from_conn_string("runs/checkpoints.db") as saver:
    agent = create_agent(ChatOpenAI(model="gpt-5.4", use_responses_api=False), [bash], checkpointer=saver)
    agent.invoke({"messages": ["Look around"]}, {"configurable": {"thread_id": "run"}, "recursion_limit": 10_000})
