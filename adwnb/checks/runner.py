"""Running a check set on a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

from adwnb.checks.bench import Bench
from adwnb.checks.execution import Execution, execute
from adwnb.journal.files import replace_file
from adwnb.schema.base import digest, plural
from adwnb.schema.checks import CheckResult, CommandResult, TestResult


@dataclass(frozen=True)
class CheckRun:
    result: CheckResult
    tests: list[TestResult]
    cached: bool


class Checker:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._cache = bench.results

    def end_strays(self) -> None:
        self._bench.end_strays()

    def run(
        self, name: str, commands: list[str], tree: str, seconds: float, only: Sequence[str] = (), fresh: bool = False
    ) -> CheckRun:
        path = self._cache / f"{digest(tree, commands, list(only), seconds)}.jsonl"
        cached = path.exists() and not fresh
        if cached:
            executions = [Execution.model_validate_json(line) for line in path.read_bytes().splitlines()]
        else:
            self._bench.lay_out(tree)
            executions = [execute(self._bench, command, seconds, only) for command in commands]
            replace_file(path, "\n".join(execution.model_dump_json() for execution in executions))
        tests = [test for execution in executions for test in execution.tests or ()]
        results = [_judge(execution) for execution in executions]
        result = CheckResult(
            check=name,
            tree=tree,
            passed=not any(command.problem for command in results),
            commands=results,
            tests_passed=sum(test.outcome == "passed" for test in tests),
            tests_skipped=sum(test.outcome == "skipped" for test in tests),
            failures=[test for test in tests if test.outcome == "failed"],
        )
        return CheckRun(result, tests, cached)


def _judge(execution: Execution) -> CommandResult:
    output = execution.output
    failed = sum(test.outcome == "failed" for test in execution.tests or ())
    problem = ""
    if output.timed_out:
        problem = f"`{output.command}` timed out after {output.seconds:.0f} s"
    elif failed:
        problem = f"{plural(failed, 'test')} failed"
    elif output.exit_code:
        problem = f"`{output.command}` exited with {output.exit_code}"
    return CommandResult(**output.model_dump(include={"command", "exit_code", "seconds", "output"}), problem=problem)
