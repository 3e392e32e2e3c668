"""Running one check command on one tree, and reading what its runner reports."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from adwnb.checks.bench import Bench
from adwnb.checks.junit import read_reports
from adwnb.checks.summaries import Summary, read_summary
from adwnb.schema.base import Frozen
from adwnb.schema.checks import TestResult
from adwnb.schema.output import Output
from adwnb.workspace.files import remove

REPORT_VARIABLE = "ADWNB_JUNIT"
_NODE_RUNNER = re.compile(r"\bnode\b[^&|;\"]*\s--test(?![\w-])")


class Execution(Frozen):
    """`tests` is None when the command left no JUnit report. `can_select` says that tests can be run by id."""

    output: Output
    tests: list[TestResult] | None
    can_select: bool = False
    hint: str = ""

    def with_outcome(self, *outcomes: str) -> list[TestResult]:
        return [test for test in self.tests or () if test.outcome in outcomes]

    def ids(self, *outcomes: str) -> set[str]:
        return {test.id for test in self.with_outcome(*outcomes)}

    @property
    def summary(self) -> Summary | None:
        return read_summary(self.output.output)


def execute(bench: Bench, command: str, seconds: float, only: Sequence[str] = ()) -> Execution:
    """Run `command` on whatever is laid out. `only` narrows it to some tests, if the runner is pytest."""
    for stale in [*bench.reports.glob("*"), *bench.written(".xml")]:
        if stale.is_relative_to(bench.reports) or read_reports([stale], bench.path) is not None:
            remove(stale)
    bench.reports.mkdir(parents=True, exist_ok=True)
    by_pytest, by_node, by_user = (bench.reports / f"{name}.xml" for name in ("pytest", "node", "junit"))
    env = {"PYTEST_ADDOPTS": shlex.join(_pytest_options(by_pytest, only)), REPORT_VARIABLE: str(by_user)}
    if _leaves_node_reporter_open(command, bench.path):
        to_both = ["spec", "stdout"], ["junit", json.dumps(str(by_node), ensure_ascii=False)]
        env["NODE_OPTIONS"] = " ".join(f"--test-reporter={a} --test-reporter-destination={b}" for a, b in to_both)
    output = bench.run(command, seconds, env)
    tests = read_reports([by_pytest, by_node, by_user], bench.path)
    if tests is None:
        tests = read_reports(bench.written(".xml"), bench.path)
    can_select = tests is not None and (by_pytest.exists() or runs_pytest(command))
    return Execution(output=output, tests=tests, can_select=can_select, hint="" if output.ok else bench.explain(output))


def runs_pytest(command: str) -> bool:
    return bool(re.search(r"(^|[;&|(]|-m|\brun|=\S*\s)\s*(\S*/)?py\.?test($|[\s;&|)])", command))


def _pytest_options(report: Path, only: Sequence[str]) -> list[str]:
    """Passed in the environment, they reach pytest under make or a script too. Every test runs, so each is known."""
    options = [f"--junitxml={report}", "-o", "junit_family=xunit1", "--continue-on-collection-errors", "--maxfail=0"]
    if not only:
        return options
    # pytest's own "last failed" picks tests whatever paths and options the command has.
    cache = report.with_name("cache")
    (cache / "v" / "cache").mkdir(parents=True)
    (cache / "v" / "cache" / "lastfailed").write_text(json.dumps(dict.fromkeys(only, True)), encoding="utf-8")
    return [*options, "--last-failed", "-o", f"cache_dir={cache}"]


def _leaves_node_reporter_open(command: str, folder: Path) -> bool:
    """Whether it runs `node --test` with no reporter of its own, with which ours would clash."""
    package = folder / "package.json"
    if re.search(r"\b(npm|pnpm|yarn)\b", command) and package.is_file():
        command += "\n" + package.read_text(encoding="utf-8", errors="replace")
    return bool(_NODE_RUNNER.search(command)) and "--test-reporter" not in command
