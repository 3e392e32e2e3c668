"""Whether one command passed. An exit code of 0 is needed, and is not enough."""

from collections.abc import Collection
from dataclasses import dataclass

from adwnb.checks.execution import Execution, runs_pytest
from adwnb.checks.trials import Trial
from adwnb.schema.checks import CommandResult, TestResult
from adwnb.schema.wording import plural


@dataclass(frozen=True)
class Verdict:
    execution: Execution
    failures: list[TestResult]
    excused: list[TestResult]
    problem: str

    @property
    def tests(self) -> list[TestResult]:
        """All of them, the failures with their labels."""
        labelled = {test.id: test for test in [*self.failures, *self.excused]}
        return [labelled.get(test.id, test) for test in self.execution.tests or ()]

    @property
    def holding(self) -> set[str]:
        return self.execution.ids("passed") | {test.id for test in self.excused}

    def result(self) -> CommandResult:
        facts = self.execution.output.model_dump(include={"command", "exit_code", "seconds", "output"})
        hint = f". {self.execution.hint}" if self.problem and self.execution.hint else ""
        return CommandResult(**facts, problem=self.problem + hint)


def judge(trial: Trial, base: Execution | None, known: Collection[str] = (), flaky: Collection[str] = ()) -> Verdict:
    """`base` is the same command on the base tree. Of the tests that recovered, those in `flaky` are excused."""
    execution = trial.execution
    old = base.ids("failed") if base else set()
    failed = {test.id: test for test in [*execution.with_outcome("failed"), *trial.recovered]}
    labelled = [
        test.model_copy(update={"label": "flaky" if name in flaky else "old" if _is_in(name, old) else "new"})
        for name, test in failed.items()
    ]
    excused = [test for test in labelled if test.id in flaky or test.id in known]
    failures = [test for test in labelled if test.id not in flaky and test.id not in known]
    return Verdict(execution, failures, excused, _problem(trial, base, len(failures)))


def _is_in(test_id: str, failed: set[str]) -> bool:
    """A module that could not be imported stands for all its tests."""
    return test_id in failed or test_id.partition("::")[0] in failed


def _problem(trial: Trial, base: Execution | None, failures: int) -> str:
    execution = trial.execution
    output, summary = execution.output, execution.summary if execution.tests is None else None
    if output.timed_out:
        return f"`{output.command}` timed out after {output.seconds:.0f} s"
    if failed := failures or (summary and summary.failed):
        return f"{plural(failed, 'test')} failed"
    if (execution.tests is not None and not execution.ids("passed") and not trial.recovered) or (
        summary and not summary.passed
    ):
        return f"`{output.command}` ran no test that passed"
    if output.exit_code and not trial.tests_explain_exit:
        return f"`{output.command}` exited with {output.exit_code}"
    if execution.tests is None and (runs_pytest(output.command) or (base and base.tests)):
        return f"`{output.command}` ended without its test report"
    return ""
