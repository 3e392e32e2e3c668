"""A project on disk, and a host for it that uses real git and real pytest."""

import os
import subprocess
import sys
import time

import pytest
from junitparser import JUnitXml

from adwnb.agents.backend import Turn
from adwnb.agents.commands import Commands
from adwnb.journal.conversation import Conversation
from adwnb.schema.checks import CheckResult, CommandResult, TestResult
from adwnb.schema.config import Config
from adwnb.schema.envelopes import Change


class Project:
    def __init__(self, folder, files):
        self.folder, self.root = folder, folder / "repo"
        self.tools, self.verdicts = [], {}
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)
        self.git("init")
        self.git("add", ".")
        self.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start")

    def turn(self, command="implement", task="Fix it", output_type=Change, arguments=(), **settings):
        self.conversation = Conversation(self.folder, f"{command}.jsonl")
        if not self.conversation.prompts:
            self.conversation.ask(task, "task")
        command, config = Commands(self.root).get(command), Config(**settings)
        return Turn(
            "run", task, command, [task, *arguments], None, "", output_type, "SmolLM2-1.7B-Instruct", config,
            self.root, self.conversation, self,
        )  # fmt: skip

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def check(self, only=(), seconds=None, command=None):
        if command:
            env = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
            done = subprocess.run(command, shell=True, cwd=self.root, env=env, capture_output=True, text=True)
            run = CommandResult(command=command, exit_code=done.returncode, seconds=0, output=done.stdout + done.stderr)
            return CheckResult(check="default", passed=False, commands=[run])
        key = (self.diff(), tuple(only))
        if key not in self.verdicts:
            self.verdicts[key] = self._pytest(only, seconds)
        return self.verdicts[key]

    def _pytest(self, only, seconds):
        report, started = self.folder / "report.xml", time.monotonic()
        command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}", *only]
        env = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        try:
            code = subprocess.run(command, cwd=self.root, env=env, capture_output=True, timeout=seconds).returncode
            cases = [case for suite in JUnitXml.fromfile(str(report)) for case in suite]
        except subprocess.TimeoutExpired:
            code, cases = -9, []
        failures = [
            TestResult(
                id=f"{case.classname.replace('.', '/')}.py::{case.name}",
                outcome="failed",
                message=case.result[0].message,
                details=case.result[0].text,
            )
            for case in cases
            if case.result
        ]
        took, problem = time.monotonic() - started, f"exit code {code}" if code else ""
        run = CommandResult(command="pytest", exit_code=code, seconds=took, output="", problem=problem)
        passed = len(cases) - len(failures)
        return CheckResult(check="default", passed=not code, commands=[run], tests_passed=passed, failures=failures)

    def files(self):
        return self.git("ls-files").splitlines()

    def changed_files(self):
        return [line[3:] for line in self.git("status", "--porcelain").splitlines()]

    def diff(self):
        return self.git("diff")

    def roll_back(self):
        self.git("checkout", ".")
        self.git("clean", "-fd")

    def record_reply(self, usage, message=None, **notes):
        self.conversation.add_paid(usage, message, notes)

    def record_tool(self, name, detail, ok, seconds):
        self.tools.append((detail, ok))

    def _ignore(self, *arguments):
        pass

    before_model_call = show_text = show_tool = notice = _ignore


@pytest.fixture
def project(tmp_path):
    return lambda files: Project(tmp_path, files)
