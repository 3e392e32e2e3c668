"""What running a check set showed."""

from typing import Literal

from adwnb.schema.base import Frozen, plural
from adwnb.schema.results import Evidence, Result

TestOutcome = Literal["passed", "failed", "skipped"]
Label = Literal["new", "old", "flaky"]


class TestResult(Frozen):
    """One test. A failure is `new`, `old` (it fails on the base commit too) or `flaky` (it passed when retried)."""

    __test__ = False  # not a test class, whatever pytest makes of the name

    id: str
    outcome: TestOutcome
    seconds: float = 0.0
    label: Label | None = None
    message: str = ""
    details: str = ""


class CommandResult(Frozen):
    """One command of a check set. `problem` says why it is no pass, and is empty for a pass."""

    command: str
    exit_code: int
    seconds: float
    output: str
    problem: str = ""


class CheckResult(Result):
    check: str
    passed: bool
    commands: list[CommandResult]
    tests_passed: int = 0
    tests_skipped: int = 0
    failures: list[TestResult] = []

    @property
    def headline(self) -> str:
        if not self.passed:
            return "; ".join(command.problem for command in self.commands if command.problem)
        if self.tests_passed:
            return f"{plural(self.tests_passed, 'test')} passed"
        return f"{plural(len(self.commands), 'command')} passed"

    def evidence(self) -> Evidence:
        note = f"{self.check}: {self.headline}"
        return Evidence(kind="check", subject=self.check, tree=self.tree, holds=self.passed, note=note)

    def text(self) -> str:
        verdict = f"Check set {self.check} {'passed' if self.passed else 'failed'}: {self.headline}"
        failures = [f"  {test.id} ({test.label or 'failed'}): {test.message}" for test in self.failures[:20]]
        return "\n".join([verdict, *failures])
