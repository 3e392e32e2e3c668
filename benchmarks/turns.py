"""What an agent's turn costs in adwnb, openai-agents and LangGraph.

Each is a process that stores its conversation, and gets the same instant replies from this one: a command that prints
2 KB, again and again. The peers are installed at the first use. Linux only.

    python benchmarks/turns.py [--peers FOLDER] [--repeats N]
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from batch import make_repo

from adwnb.testing import protocol
from adwnb.testing.steps import Reply, Request, call

HERE = Path(__file__).resolve().parent
TURNS = 200
PEERS = {
    "agents": ("with_openai_agents.py", ["openai-agents==0.30.0"]),
    "langgraph": (
        "with_langgraph.py",
        ["langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0", "langchain==1.7.1", "langchain-openai==1.8.11"],
    ),
}
OUTPUT = "".join(f"line {number:02} of what the command prints, and no more than that\n" for number in range(38))[:2048]
ADWNB = Path(sys.executable), "with_adwnb.py"


class Cost(NamedTuple):
    own_ms_per_turn: float
    whole_cpu_s: float
    peak_mb: float
    stored_mb: float
    wall_ms_per_turn: float


class Model(ThreadingHTTPServer):
    """Counts requests instead of parsing them, and reads its client's clocks at the first and the last."""

    def __init__(self, turns: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.turns, self.served, self.client, self.outputs_seen = turns, 0, 0, 0
        self.clocks: list[tuple[float, float]] = []

    def reply(self, body: bytes) -> Reply:
        if self.served in (0, self.turns):
            self.clocks.append((sum(psutil.Process(self.client).cpu_times()[:2]), time.monotonic()))
            self.outputs_seen = body.count(b"line 30 of")
        self.served += 1
        if self.served > self.turns:
            return Reply(json.dumps({"summary": "Looked", "changed_files": []}))
        return Reply(calls=[call("bash", command=f"cat output.txt # {self.served}")])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def log_message(self, format: str, *args: object) -> None:
        """Stay silent."""

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = self.server.reply(body)
        options = {"model": "gpt-5.4", "stream_options": {"include_usage": True}}
        # Call ids follow the number of messages. A constant usage keeps every history whole.
        request = Request(options, self.headers, self.path, [{}] * self.server.served, protocol.usage(reply, 100, 0))
        if b'"stream":true' in body or b'"stream": true' in body:
            events = [*map(json.dumps, protocol.events(request, reply)), "[DONE]"]
            kind, text = "text/event-stream", "".join(f"data: {event}\n\n" for event in events)
        else:
            kind, text = "application/json", json.dumps(protocol.whole(request, reply))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


def installed(folder: Path, packages: list[str]) -> Path:
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
    return folder / "bin/python"


def measure(python: Path, script: str, turns: int = TURNS, *, sandbox: bool = False) -> Cost:
    settings = f"sandbox = {str(sandbox).lower()}\napi = 'chat'\nlimits.turns = 10000\nchecks.default = 'true'\n"
    with TemporaryDirectory() as scratch, Model(turns) as model:
        repo = make_repo(Path(scratch, "repo"), {"adwnb.toml": settings, "output.txt": OUTPUT})
        (repo / "runs").mkdir()
        env = {"HOME": scratch, "PATH": os.environ["PATH"], "LANGSMITH_TRACING": "false", "OPENAI_API_KEY": "dummy"}
        env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{model.server_port}/v1"
        with (log := Path(scratch, "log")).open("w") as output:
            argv = [python, HERE / "contenders" / script]
            process = subprocess.Popen(argv, cwd=repo, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        model.client = process.pid
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        model.shutdown()
        assert (process.returncode, model.served, model.outputs_seen) == (0, turns + 1, turns), log.read_text()[-2000:]
        stored = sum(path.stat().st_size for path in repo.glob("runs/**/*") if path.is_file())
    own, wall = ((last - first) * 1000 / turns for first, last in zip(*model.clocks, strict=True))
    return Cost(own, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, stored / 1e6, wall)


def show(name: str, values: tuple[float, ...]) -> None:
    print(f"{name:24}" + "".join(f"{value:18.2f}" for value in values), flush=True)


def main(peers: Path, repeats: int) -> None:
    contenders = {name: (installed(peers / name, pins), script) for name, (script, pins) in PEERS.items()}
    contenders |= {"adwnb": ADWNB, "adwnb, sandbox": ADWNB}
    rounds = [
        {name: measure(*contender, sandbox="sandbox" in name) for name, contender in contenders.items()}
        for _ in range(repeats)
    ]
    costs = {name: Cost(*map(median, zip(*(each[name] for each in rounds), strict=True))) for name in contenders}
    print(" " * 24 + "".join(f"{field:>18}" for field in Cost._fields))
    for name, cost in costs.items():
        show(name, cost)
    best = map(min, *(costs[name] for name in PEERS))
    show("adwnb / the better peer", tuple(ours / theirs for ours, theirs in zip(costs["adwnb"], best, strict=True)))
    show(f"adwnb, {10 * TURNS} turns", measure(*ADWNB, 10 * TURNS))
    plain, confined = costs["adwnb"], costs["adwnb, sandbox"]
    print(f"The sandbox adds {confined.wall_ms_per_turn - plain.wall_ms_per_turn:.1f} ms a command.")
    print(f"Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="What an agent's turn costs in adwnb and its peers.")
    parser.add_argument("--peers", type=Path, default=HERE / ".peers", help="where the peers' environments are kept")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    main(arguments.peers.resolve(), arguments.repeats)
