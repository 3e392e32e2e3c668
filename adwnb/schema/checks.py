"""What running a check set showed."""

from pathlib import PurePosixPath
from typing import Literal

from adwnb.schema.approvals import Decision
from adwnb.schema.base import Frozen
from adwnb.schema.results import Evidence, Result
from adwnb.schema.wording import listing, plural

TestOutcome = Literal["passed", "failed", "skipped"]
Label = Literal["new", "old", "flaky"]
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


def is_image(name: str) -> bool:
    """Bitmaps only, since SVG can hold a script."""
    return PurePosixPath(name).suffix.lower() in IMAGE_TYPES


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


class Objection(Frozen):
    """Why green commands do not prove the change. A person may waive it; `key` names what exactly they waive."""

    rule: Literal["old_tests", "counterpart", "exit_code", "tampering", "red_green"]
    item: str
    note: str
    key: str = ""

    def __str__(self) -> str:
        return f"{self.item} {self.note}"


class CheckResult(Result):
    """`excused` are failures that do not count: flaky tests and known failures.

    `artifacts` are the files that the checks left, as paths from the run's folder.
    """

    check: str
    passed: bool
    commands: list[CommandResult]
    tests_passed: int = 0
    tests_skipped: int = 0
    failures: list[TestResult] = []
    excused: list[TestResult] = []
    objections: list[Objection] = []
    waived: list[Objection] = []
    artifacts: list[str] = []
    artifacts_left_out: int = 0

    @property
    def headline(self) -> str:
        if problems := [command.problem for command in self.commands if command.problem]:
            return "; ".join(problems)
        count = plural(self.tests_passed, "test") if self.tests_passed else plural(len(self.commands), "command")
        flaky = sum(test.label == "flaky" for test in self.excused)
        asides = {"flaky test": flaky, "known failure": len(self.excused) - flaky, "waived objection": len(self.waived)}
        text = ", ".join([f"{count} passed", *(plural(number, noun) for noun, number in asides.items() if number)])
        return f"{text}, but {listing([str(one) for one in self.objections], 2)}" if self.objections else text

    def evidence(self) -> Evidence:
        note, waivable = f"{self.check}: {self.headline}", bool(self.objections)
        return Evidence(
            kind="check", subject=self.check, tree=self.tree, holds=self.passed, note=note, waivable=waivable
        )

    def text(self) -> str:
        verdict = f"Check set {self.check} {'passed' if self.passed else 'failed'}: {self.headline}"
        tests = [f"  {t.id} ({t.label or 'failed'}): {t.message}" for t in [*self.failures, *self.excused][:20]]
        kept = [f"  artifacts: {listing(self.artifacts)}"] if self.artifacts else []
        return "\n".join([verdict, *tests, *kept])


class Waiver(Result):
    """A person's answer to objections."""

    objections: list[Objection]
    decision: Decision

    @property
    def passed(self) -> bool:
        return self.decision.passed

    def text(self) -> str:
        return "\n".join([str(self.decision), *(f"  {objection}" for objection in self.objections)])
