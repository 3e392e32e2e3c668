"""A backend under test: the real CLI against the scripted model, or a program that replays what that printed."""

import json
import os
import re
import shlex
from pathlib import Path

import adwnb as adw
from adwnb.agents.cli import runner
from tests.backends.table import ROWS
from tests.project import TASK, put

HERE = Path(__file__).parent
PROGRAMS = Path(os.environ.get("ADWNB_TEST_CLIS") or HERE / "clis" / "node_modules" / ".bin")
RECORDING = bool(os.environ.get("ADWNB_TEST_RECORD"))
SLEEP = "sleep 86399"


class Stage:
    """`starts` has the arguments, prompt and environment of each start of the CLI, with what it printed and did."""

    def __init__(self, name, real, repo, model, monkeypatch, folder):
        self.name, self.real, self.repo, self.model, self.row = name, real, repo, model, ROWS[name]
        self.starts = []
        self._monkeypatch, self._folder, self._stream = monkeypatch, folder, runner.stream_process
        for variable in model.env:
            monkeypatch.delenv(variable)
        for variable, value in {**self.row.env(model), "AGENT_CLI_TOOL": name}.items():
            monkeypatch.setenv(variable, value)
        monkeypatch.setenv("PATH", f"{PROGRAMS if real else folder}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr(runner, "stream_process", self._watched)

    def start(self, scene, settings=""):
        self._file = HERE / "recordings" / self.name / f"{scene}.json"
        if not self.real:
            self._recorded = json.loads(self._file.read_text())
            put(self._folder, {self.name: _player(self._recorded["starts"])})
            (self._folder / self.name).chmod(0o755)
        put(self.repo, {"adwnb.toml": settings})
        return adw.start(TASK, repo=self.repo)

    @property
    def served(self):
        """The tokens that the model reported."""
        if not self.real:
            return self._recorded["served"]
        usages = [request.usage for request in self.model.requests if request.usage]
        cached = sum(usage["prompt_tokens_details"]["cached_tokens"] for usage in usages)
        return {
            "input_tokens": sum(usage["prompt_tokens"] for usage in usages) - cached,
            "cache_read_tokens": cached,
            "output_tokens": sum(usage["completion_tokens"] for usage in usages),
        }

    def record(self):
        if not self.starts:
            return
        kept = [{key: start[key] for key in ("lines", "calc", "exit")} for start in self.starts]
        text = json.dumps({"served": self.served, "starts": kept}, indent=1)
        text = re.sub(r"(http://)?127\.0\.0\.1:\d+", "ENDPOINT", text)
        text = re.sub(r"https?://[^\s\"\\]+", "URL", text)
        text = re.sub(
            r"(?:(?<=\\n)|(?<![\w.]))/(tmp|home|root|var|run|private|Users|work|opt|usr)/[^\s\"\\]*", "PATH", text
        )
        put(self._file.parent, {self._file.name: text.replace(str(HERE.parents[1]), "PATH") + "\n"})

    def _watched(self, argv, *, on_line, **options):
        start = {"argv": argv, "prompt": options["text"], "env": options["env"], "lines": [], "exit": None}
        self.starts.append(start)
        calc = options["cwd"] / "calc.py"
        before = calc.read_text()

        def keep(line):
            start["lines"].append(line)
            on_line(line)

        try:
            output = self._stream(argv, on_line=keep, **options)
            start["exit"] = None if output.timed_out else output.exit_code
            return output
        finally:
            start["calc"] = None if calc.read_text() == before else calc.read_text()


def _player(starts):
    """A shell script that does at its nth start what the CLI did at its nth."""
    script = ["#!/bin/sh", 'echo >> "$HOME/starts"', 'case $(($(wc -l < "$HOME/starts"))) in']
    for number, start in enumerate(starts, 1):
        script.append(f"{number})")
        if start["calc"]:
            script.append(f"printf %s {shlex.quote(start['calc'])} > calc.py")
        script.append(f"printf '%s\\n' {shlex.join(start['lines'])}")
        script.append(f"{SLEEP} ;;" if start["exit"] is None else f"exit {start['exit']} ;;")
    return "\n".join([*script, "esac", ""])
