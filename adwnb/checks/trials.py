"""Running a check set's commands on a tree, with failed tests retried, and never twice for the same result."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from adwnb.checks.artifacts import Gathering
from adwnb.checks.bench import Bench, Survey
from adwnb.checks.execution import Execution, execute, runs_pytest
from adwnb.journal.files import replace_file
from adwnb.schema.base import Frozen
from adwnb.schema.checks import TestResult
from adwnb.schema.names import digest
from adwnb.workspace.places import project_home

_ARTIFACTS = "artifacts"


class Trial(Frozen):
    """`recovered` failed and then passed. `tests_explain_exit` says that nothing but tests made the command fail."""

    execution: Execution
    recovered: list[TestResult] = []
    tests_explain_exit: bool = False
    artifacts: dict[str, str] = {}
    """What the set has left up to this command: for each name, its file in the `artifact_store`."""
    artifacts_left_out: int = 0


class Retry(Frozen):
    """Which failures are `known`, and so not retried, and which are `old`."""

    known: list[str] = []
    old: list[str] = []


@dataclass(frozen=True)
class Conditions:
    """What all trials behind one verdict share. The machine is surveyed once for them."""

    commands: list[str]
    seconds: float
    survey: Survey


class Trials:
    def __init__(self, bench: Bench, base_tree: str) -> None:
        self.bench, self.base_tree = bench, base_tree
        self.executed = 0
        """How many times a set has really run, as against coming from the cache."""
        self._stops = 0
        self._shared = project_home(bench.repository.root) / "base-results"

    def run(
        self,
        conditions: Conditions,
        tree: str,
        *,
        retry: Retry | None = None,
        only: Sequence[str] = (),
        fresh: bool = False,
    ) -> list[Trial]:
        """The base tree's results are shared by all runs, and the first that needs them makes the others wait."""
        path, commands, seconds = self._path(conditions, tree, retry, only), conditions.commands, conditions.seconds
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists() and not fresh:
                return [Trial.model_validate_json(line) for line in path.read_bytes().splitlines()]
            self.executed += 1
            stops = self._stops
            self.bench.lay_out(tree, conditions.survey)
            gathering = Gathering(self.bench, self.artifact_store(tree))
            trials = [_with_artifacts(self._try(command, seconds, retry, only), gathering) for command in commands]
            if self._stops != stops:
                raise KeyboardInterrupt
            replace_file(path, "\n".join(trial.model_dump_json() for trial in trials))
        return trials

    def artifact_store(self, tree: str) -> Path:
        return self._results(tree) / _ARTIFACTS

    def stop(self) -> None:
        """End the checks under way. Another thread that was running them must not keep that as their result."""
        self._stops += 1
        self.bench.end_strays()

    def learn_from(self, other: "Trials") -> None:
        """Take up a fork's results. Each is named for its tree and environment, so none can stand for another."""
        if (store := other.bench.results / _ARTIFACTS).is_dir() and other.bench.results != self.bench.results:
            shutil.copytree(store, self.bench.results / _ARTIFACTS, dirs_exist_ok=True)
        for path in other.bench.results.glob("*.jsonl"):
            replace_file(self.bench.results / path.name, path.read_text(encoding="utf-8"))

    def forget_base(self, conditions: Conditions) -> None:
        self._path(conditions, self.base_tree, None, ()).unlink(missing_ok=True)

    def _path(self, conditions: Conditions, tree: str, retry: Retry | None, only: Sequence[str]) -> Path:
        asked = conditions.commands, conditions.seconds, retry and retry.model_dump(), sorted(only)
        key = digest(tree, *asked, conditions.survey.fingerprint)
        return self._results(tree) / f"{key}.jsonl"

    def _results(self, tree: str) -> Path:
        return self._shared if tree == self.base_tree else self.bench.results

    def _try(self, command: str, seconds: float, retry: Retry | None, only: Sequence[str]) -> Trial:
        first = execute(self.bench, command, seconds, only)
        if retry is None or not first.ids("failed") or first.output.timed_out:
            return Trial(execution=first)
        suspects = first.ids("failed") - set(retry.known)
        second = execute(self.bench, command, seconds, sorted(suspects)) if suspects else first
        passed, last = suspects & second.ids("passed"), first
        if suspects == passed and passed and not second.can_select:
            last = second
        elif suspects == passed and passed and (passed - set(retry.old) or _stopped_early(first)):
            # Passing alone is not enough: the change may have made it fail after another test, every time.
            last = execute(self.bench, command, seconds)
            passed &= last.ids("passed")
        recovered = [test for test in first.with_outcome("failed") if test.id in passed]
        excusable = last.ids("failed") <= {*passed, *retry.known}
        explained = excusable and not last.output.ok and self._rest_passes(last, second, seconds)
        return Trial(execution=last, recovered=recovered, tests_explain_exit=explained)

    def _rest_passes(self, execution: Execution, retried: Execution, seconds: float) -> bool:
        """In `pytest && ruff`, failed tests hide what comes after them."""
        command = execution.output.command
        if not execution.ids("failed") or _stopped_early(execution):
            return False
        chained = bool(re.search(r"[;&|\n]", command))
        if not execution.can_select:
            return not chained
        if runs_pytest(command) and not chained:
            return execution.output.exit_code == 1
        one_that_passes = sorted(execution.ids("passed"))[:1]
        return retried.output.ok or execute(self.bench, command, seconds, one_that_passes).output.ok


def _with_artifacts(trial: Trial, gathering: Gathering) -> Trial:
    gathering.gather()
    return trial.model_copy(update={"artifacts": dict(gathering.kept), "artifacts_left_out": gathering.left_out})


def _stopped_early(execution: Execution) -> bool:
    return bool(re.search(r"^!+ (\S+: )?stopping after", execution.output.output, re.MULTILINE))
