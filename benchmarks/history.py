"""Time `adw.history()` on made-up journals: `python benchmarks/history.py [RUNS] [--keep FOLDER]`.

Each load is in a fresh process and builds all seven dataframes. Imports are timed apart. "Cold" is without the Parquet
cache; the journals are in the system's page cache. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from adwnb.schema.config import Config

MODELS = {"light": ("small-model", 0.002), "base": ("middle-model", 0.008), "heavy": ("large-model", 0.03)}
CONFIG = Config().model_dump(mode="json")
PROSE = "The total ignored the discount because the price was parsed before the coupon was applied. "
LOAD = """
import json, resource, sys, time
began = time.perf_counter()
from adwnb import history
opened = []
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith(".jsonl") and opened.append(1))
imported, cpu = time.perf_counter(), time.process_time()
found = history(sys.argv[1])
print(json.dumps({
    "seconds": time.perf_counter() - imported, "cpu": time.process_time() - cpu, "imports": imported - began,
    "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    "journals": len(opened), "runs": len(found.runs),
}))
"""


class MadeUpRun:
    """The events of `sdlc`, about 100 of them, most being model and tool calls."""

    def __init__(self, number: int) -> None:
        self.random, self.id, self.lines = random.Random(number), f"r{number:07}", list[str]()
        self.at = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(days=self.random.uniform(0, 42))
        self.tier, self.tree = self.random.choice(list(MODELS)), self.hash()
        base = {"head_commit": self.tree, "base_commit": self.tree, "base_tree": self.tree, "branch_name": self.id}
        asked = {"task": PROSE, "workflow": self.random.choice(["sdlc", "sdlc", "patch"]), "approvals": "ask"}
        self.add("run_started", format=1, run_id=self.id, config=CONFIG, **asked, **base)
        self.agent("classify", "classify_issue", 1)
        self.agent("plan", "bug", 7)
        self.approve()
        self.agent("build", "implement", self.random.randint(14, 25))
        if self.verify():
            self.agent("review", "review", 4)
            self.start("finish")
            self.finish("finish", evidence={"kind": "outcome", "subject": "finish", "tree": self.tree, "holds": True})

    def hash(self) -> str:
        return f"{self.random.getrandbits(160):040x}"

    def add(self, kind: str, /, **fields: Any) -> None:
        self.at += timedelta(seconds=self.random.uniform(0, 5))
        self.lines.append(json.dumps({"type": kind, "at": self.at.isoformat(), **fields}, separators=(",", ":")))

    def start(self, name: str, **more: Any) -> None:
        key = name.partition("_")[0]
        names = {"phase_id": name, "name": name, "key": key, "function": f"adwnb.{key}", "inputs": self.hash()[:16]}
        self.add("phase_started", **names, kind="agent", owner="builder", description=PROSE, tree=self.tree, **more)

    def finish(self, name: str, **more: Any) -> None:
        result = {"model": "Envelope", "value": {"summary": PROSE * 2, "reason": "", "tree": self.tree}}
        self.add("phase_finished", phase_id=name, result=result, tree=self.tree, commit=self.hash(), **more)

    def agent(self, name: str, command: str, turns: int, **more: Any) -> None:
        self.start(name, **more)
        (model, price), number = MODELS[self.tier], self.random.randint
        call = {"phase_id": name, "conversation": f"agents/{name}/{command}.jsonl", "command": command}
        self.add("call_started", **call, fingerprint="f", read_only=False, model=model, tier=self.tier, tree=self.tree)
        for turn in range(turns):
            read = {"input_tokens": number(200, 4000), "cache_read_tokens": turn * 1500, "cache_write_tokens": 0}
            paid = {"output_tokens": number(20, 900), "cost_usd": price * self.random.random()}
            self.add("model_called", **call, usage={"model": model, **read, **paid, "seconds": self.random.random()})
            detail = f"grep -rn parse_price src/shop/module_{number(0, 9999)}.py"
            self.add("tool_called", phase_id=name, tool="bash", detail=detail, ok=True, seconds=self.random.random())
        if command in ("implement", "fix"):
            self.tree = self.hash()
            for attempt, ok in enumerate([False, True] if self.random.random() < 0.15 else [True], 1):
                items = [{"item": f"src/module_{number(0, 99)}.py", "ok": ok, "note": ""} for _ in range(2)]
                self.add("gate_checked", **call, gate="diff_matches_claims", attempt=attempt, items=items)
        self.add("remembered", phase_id=name, key=command, result={"value": {"summary": PROSE * 2}})
        self.finish(name)

    def approve(self) -> None:
        self.start("approve")
        request = {"id": "approve-1", "run_id": self.id, "subject": "plan", "prompt": "Go on?", "text": PROSE * 4}
        self.add("approval_requested", phase_id="approve", request=request)
        self.at += timedelta(seconds=self.random.expovariate(1 / 600))
        decision = {"choice": "approve", "by": "user", "via": "cli", "at": self.at.isoformat()}
        self.add("approval_decided", phase_id="approve", request_id="approve-1", decision=decision)
        self.finish("approve")

    def verify(self) -> bool:
        self.start("verify")
        for fixes in range(3):
            if fixes:
                self.agent(f"fix_{fixes}", "fix", 4, parent="verify")
            if passed := self.check(f"check_{fixes}"):
                break
        self.finish("verify", **({} if passed else {"rejected_by": "machine", "reason": "The checks fail."}))
        return passed

    def check(self, name: str) -> bool:
        self.start(name, parent="verify")
        passed = self.random.random() < 0.45 + 0.15 * list(MODELS).index(self.tier)
        tests = [{"id": f"tests/test_shop.py::test_{n}", "outcome": "passed", "seconds": 0.01} for n in range(20)]
        if self.random.random() < 0.05:
            tests[self.random.randrange(3)] |= {"outcome": "failed", "label": "flaky"}
        if not passed:
            tests[-1] |= {"outcome": "failed", "label": "new", "message": "assert 90 == 100"}
        facts = {"check": "default", "tree": self.tree, "passed": passed, "cached": False, "seconds": 2.0}
        self.add("checks_ran", phase_id=name, **facts, tests=tests)
        self.finish(name, evidence={"kind": "check", "subject": "default", "tree": self.tree, "holds": passed})
        return passed

    def save(self, runs: Path) -> tuple[int, int]:
        (runs / self.id).mkdir(parents=True)
        return len(self.lines), (runs / self.id / "journal.jsonl").write_text("\n".join(self.lines) + "\n")


def measure(name: str, runs: Path, seconds: float, journals: int) -> bool:
    got = json.loads(subprocess.check_output([sys.executable, "-c", LOAD, str(runs)]))
    met = bool(got["seconds"] <= seconds and got["mb"] < 1000 and got["journals"] == journals)
    took = "{seconds:5.2f} s ({cpu:.2f} s CPU, imports {imports:.2f} s), {mb:.0f} MB".format_map(got)
    read = "{journals:,} of {runs:,} journals read".format_map(got)
    print(f"{name:12}{took}, {read}, load {os.getloadavg()[0]:.1f}: {'met' if met else 'MISSED'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=10_000)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the journals")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        runs, count = options.keep or Path(scratch), options.runs
        events, size = map(sum, zip(*(MadeUpRun(number).save(runs) for number in range(count)), strict=True))
        print(f"{count:,} runs, {events:,} events of {size / events:.0f} bytes, {os.cpu_count()} cores")
        met = [measure("cold", runs, 5, count), measure("warm", runs, 0.5, 0)]
        MadeUpRun(count).save(runs)
        return int(not all([*met, measure("one new run", runs, 1, 1)]))


if __name__ == "__main__":
    sys.exit(main())
