"""A check set's result on a tree, in the light of the base commit's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from adwnb.checks.change import SplitChange
from adwnb.checks.environment_faults import environment_fault
from adwnb.checks.execution import Execution
from adwnb.checks.objections import Scrutiny
from adwnb.checks.trials import Conditions, Retry, Trial, Trials
from adwnb.checks.verdicts import Verdict, judge
from adwnb.schema.checks import CheckResult, Objection, TestResult
from adwnb.schema.errors import UsageError


@dataclass(frozen=True)
class CheckRun:
    result: CheckResult
    tests: list[TestResult]
    artifacts: dict[str, Path] = field(default_factory=dict)
    """For each name, the cached file."""
    artifacts_left_out: int = 0


@dataclass(frozen=True)
class CheckSet:
    """`known` are the test ids that may fail."""

    trials: Trials
    name: str
    commands: list[str]
    seconds: float
    known: Collection[str] = ()

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self.commands, self.seconds, self.trials.bench.survey())

    def forget_base(self) -> None:
        self.trials.forget_base(self._conditions)

    def on_base(self, task: str = "") -> CheckRun:
        """Raises `UsageError` if this machine cannot run the commands."""
        trials, tree = self.trials, self.trials.base_tree
        ran = trials.run(self._conditions, tree)
        for trial in ran:
            if fault := environment_fault(trial.execution, trials.bench.repository, tree, task):
                self.forget_base()
                raise UsageError(fault)
        return self._summed(tree, [judge(trial, trial.execution) for trial in ran])

    def quickly(self, tree: str, only: Sequence[str] = ()) -> CheckRun:
        """Just the commands, once. It is no evidence."""
        ran = self.trials.run(self._conditions, tree, only=only)
        return self._summed(tree, [judge(trial, None, self.known) for trial in ran])

    def on(self, tree: str, *, needs_red: bool = False, waived: Collection[str] = (), fresh: bool = False) -> CheckRun:
        """The verdict on `tree`, with any objections but those whose keys are `waived`."""
        verdicts, last = self._judged(tree, fresh=fresh)
        artifacts = {name: self.trials.artifact_store(tree) / file for name, file in last.artifacts.items()}
        ran = self._scrutinised(tree, verdicts, needs_red, waived)
        return replace(ran, artifacts=artifacts, artifacts_left_out=last.artifacts_left_out)

    def _scrutinised(self, tree: str, verdicts: list[Verdict], needs_red: bool, waived: Collection[str]) -> CheckRun:
        if tree == self.trials.base_tree or any(verdict.problem for verdict in verdicts):
            return self._summed(tree, verdicts)
        bench, base = self.trials.bench, self._executions(self.trials.base_tree)
        test_ids = [test.id for execution in base for test in execution.tests or ()]
        trees = self.trials.base_tree, tree
        change = SplitChange(bench.repository, trees, self.commands, test_ids, bench.installed_modules())
        scrutiny = Scrutiny(change, base, verdicts, self._verdicts, self._executions)
        return self._summed(tree, verdicts, scrutiny.objections(needs_red=needs_red), waived)

    def _executions(self, tree: str, only: Sequence[str] = ()) -> list[Execution]:
        return [trial.execution for trial in self.trials.run(self._conditions, tree, only=only)]

    def _verdicts(self, tree: str) -> list[Verdict]:
        return self._judged(tree)[0]

    def _judged(self, tree: str, *, fresh: bool = False) -> tuple[list[Verdict], Trial]:
        """Each command's verdict, and the last one's trial."""
        base = self._executions(self.trials.base_tree)
        old = {test for execution in base for test in execution.ids("failed")}
        retry = Retry(known=sorted(self.known), old=sorted(old))
        # The base tree's own failures need no second look, unless they might be excused.
        plain = tree == self.trials.base_tree and not (self.known and old)
        ran = self.trials.run(self._conditions, tree, retry=None if plain else retry, fresh=fresh)
        flaky = {test.id for trial in ran for test in trial.recovered}
        if flaky & old:
            # What always fails on the base commit is the task, and has to pass at the first try.
            again = self.trials.run(self._conditions, self.trials.base_tree, retry=retry)
            unsteady = {t.id for trial in again for t in [*trial.recovered, *trial.execution.with_outcome("passed")]}
            flaky -= old - unsteady
        return [judge(trial, before, self.known, flaky) for trial, before in zip(ran, base, strict=True)], ran[-1]

    def _summed(
        self, tree: str, verdicts: list[Verdict], objections: Sequence[Objection] = (), waived: Collection[str] = ()
    ) -> CheckRun:
        tests = [test for verdict in verdicts for test in verdict.tests]
        standing = [objection for objection in objections if objection.key not in waived]
        result = CheckResult(
            check=self.name,
            tree=tree,
            passed=not standing and not any(verdict.problem for verdict in verdicts),
            commands=[verdict.result() for verdict in verdicts],
            tests_passed=sum(test.outcome == "passed" for test in tests),
            tests_skipped=sum(test.outcome == "skipped" for test in tests),
            failures=[test for verdict in verdicts for test in verdict.failures],
            excused=[test for verdict in verdicts for test in verdict.excused],
            objections=standing,
            waived=[objection for objection in objections if objection.key in waived],
        )
        return CheckRun(result, tests)
