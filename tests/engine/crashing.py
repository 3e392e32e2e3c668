"""Whole runs that are killed, or whose disk fills, at seeded moments: `python -m tests.engine.crashing kill 100 DIR`.

Each attempt is a fork of this process, which has imported adwnb already. The model is in a process of its own.
"""

import json
import os
import random
import secrets
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import openai  # noqa: F401 (so that no fork has to)

import adwnb as adw
from adwnb.agents.prices import context_window
from adwnb.schema.names import digest
from adwnb.testing import Reply, ScriptedModel, call
from tests.project import FILES, FIXED, TASK, bash, change, git, make_repo, write

CHECKS = "[checks]\ndefault = [\"grep -q 'a + b' calc.py\"]\n"
PLAYS = {
    "classify_issue": [{"summary": "s", "issue_class": "chore"}],
    "chore": [call("read_file", path="calc.py"), {"summary": "s", "plan": "Use +."}],
    "implement": [
        call("edit_file", path="calc.py", old="def double", new="# Doubles.\ndef double"),
        bash("mkdir -p data && seq 5000 > data/numbers"),
        change("calc.py"),  # a false claim, which is corrected
        change("calc.py", "data/numbers"),
    ],
    "fix": [call("edit_file", path="calc.py", old="a - b", new="a + b"), change("calc.py")],
    "review": [{"summary": "s", "approved": True}],
    "document": [write("README.md", "# calc\n\nIt adds.\n"), change("README.md")],
}


def serve(log):
    """A model that repeats a command which was cut off. Each reply has a mark, logged with the history it answers."""

    def answer(request):
        history = request.messages
        if request.command == "fix":  # it goes on in the builder's conversation
            history = history[max(index for index, message in enumerate(history) if message["role"] == "user") :]
        replies = sum(message["role"] == "assistant" for message in history)
        cut_off = sum("was cut off midway" in (message.get("content") or "") for message in history)
        step, mark = PLAYS[request.command][replies - cut_off], f"mark-{secrets.token_hex(8)}"
        with Path(log).open("a") as file:
            file.write(f"{request.run_id} {digest(request.command, request.messages)} {mark}\n")
        return Reply(json.dumps(step | {"summary": mark})) if isinstance(step, dict) else Reply(mark, [step])

    with ScriptedModel(**{command: [answer] for command in PLAYS}) as model:
        print(json.dumps(model.env), flush=True)
        sys.stdin.read()


def workflow(repo, run_id):
    run = adw.start(TASK, repo=repo, run_id=run_id, approvals="auto")
    plan = adw.approve(run, adw.plan(run, adw.classify(run)))
    adw.build(run, plan)
    adw.verify(run)
    adw.review(run, plan)
    adw.document(run)
    adw.ship(run)
    run.finish()


class Trials:
    def __init__(self, folder, disk):
        self.disk, self.log, self.output = disk, folder / "requests", folder / "output"
        self.repo = make_repo(disk / "calc", FILES | {"adwnb.toml": CHECKS})
        self.log.touch()
        assert self.finish(self.fork("warm")) == 0, self.output.read_text()
        began = time.monotonic()
        assert self.finish(self.fork("whole")) == 0
        self.seconds, self.tree = time.monotonic() - began, self.final_tree("whole")
        assert git(self.repo, "show", f"{self.tree}:calc.py").startswith(FIXED[:30])

    def fork(self, run_id):
        if pid := os.fork():
            return pid
        code = 99
        try:
            os.setsid()
            os.dup2(os.open(self.output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            workflow(self.repo, run_id)
            code = 0
        except BaseException as error:
            traceback.print_exc()
            code = getattr(error, "exit_code", 99)
        finally:
            os._exit(code)

    def finish(self, pid):
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def final_tree(self, run_id):
        run = adw.open(run_id, self.repo)
        assert run.state.status == "accepted"
        assert not any(step.is_hand_edit for step in run.session.record.steps.values()), "a hand edit is on record"
        return git(self.repo, "rev-parse", f"{run.state.branch_name}^{{tree}}")

    def kill(self, pid, number):
        """By turns the process alone, whose children then live on, and its group."""
        with suppress(ProcessLookupError):
            (os.killpg if number % 2 else os.kill)(pid, signal.SIGKILL)
        return self.finish(pid) == -signal.SIGKILL

    def fill(self, pid, number):
        filler, code = self.disk / "filler", None
        with filler.open("wb", buffering=0) as file:
            while code is None:  # what the run frees is taken too
                with suppress(OSError):
                    while True:
                        file.write(bytes(1 << 20))
                ended, status = os.waitpid(pid, os.WNOHANG)
                code = os.waitstatus_to_exitcode(status) if ended else time.sleep(0.005)
        filler.unlink()
        assert code in (0, adw.Failed.exit_code), f"exit {code} on a full disk\n{self.output.read_text()}"
        return code != 0

    def one(self, how, number):
        """Whether the mishap came before the run's end."""
        run_id = f"{how}{number}"
        pid = self.fork(run_id)
        time.sleep(random.Random(number).uniform(0, self.seconds))
        struck = getattr(self, how)(pid, number)
        stored = self.stored_marks(run_id)
        before = self.requests(run_id)
        assert self.finish(self.fork(run_id)) == 0, f"{run_id} did not resume\n{self.output.read_text()}"
        assert self.final_tree(run_id) == self.tree, f"{run_id} ends at another tree"
        answered = {history for history, mark in before if mark in stored}
        assert not answered & {history for history, _ in self.requests(run_id)[len(before) :]}, f"{run_id} paid twice"
        # One reply may have been on its way, or one command cut off.
        assert len(self.requests(run_id)) <= len(self.requests("whole")) + 1, f"{run_id} made needless calls"
        return struck

    def stored_marks(self, run_id):
        files = (self.repo / "runs" / run_id).glob("agents/*/*.jsonl")
        return "".join(path.read_text(errors="replace").rpartition("\n")[0] for path in files)

    def requests(self, run_id):
        return [line.split()[1:] for line in self.log.read_text().splitlines() if line.startswith(f"{run_id} ")]


def main(how, times, folder, first=0):
    folder, disk = Path(folder), Path(folder, "disk")
    (disk / "tmp").mkdir(parents=True)
    if how == "fill":
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk], check=True)
        (disk / "tmp").mkdir()
    os.environ |= {"XDG_DATA_HOME": str(disk / "data"), "TMPDIR": str(disk / "tmp")}
    context_window("gpt-5.4")
    command = [sys.executable, "-m", __spec__.name, "serve", folder / "requests"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        os.environ |= json.loads(server.stdout.readline())
        trials, struck, number = Trials(folder, disk), 0, int(first)
        while struck < int(times):
            hit = trials.one(how, number := number + 1)
            struck += hit
            trials.seconds *= 1.01 if hit else 0.9  # the machine's load changes
    print(f"{struck} runs struck and resumed")


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "serve" else main(*sys.argv[1:])
