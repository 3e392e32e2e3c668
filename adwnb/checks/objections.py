"""What green commands leave unproven: that the old tests still judge, and that a bug was there to be fixed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from adwnb.checks import reading, tampering
from adwnb.checks.canary import Canary
from adwnb.checks.change import SplitChange
from adwnb.checks.execution import Execution
from adwnb.checks.roll_call import absent, name_of
from adwnb.checks.verdicts import Verdict
from adwnb.schema.checks import Objection
from adwnb.schema.names import digest
from adwnb.schema.text import clip
from adwnb.workspace import roles

Doubt = tuple[str, str]
"""An item, and what is wrong with it."""


@dataclass
class Scrutiny:
    """`base` and `now` have one entry for each command. `judge` and `probe` run the commands on another tree."""

    change: SplitChange
    base: list[Execution]
    now: list[Verdict]
    judge: Callable[[str], list[Verdict]]
    probe: Callable[[str, Sequence[str]], list[Execution]]

    def objections(self, *, needs_red: bool) -> list[Objection]:
        doubts = {
            "old_tests": self._old_tests_on_new_code(),
            "counterpart": self._lost_tests(),
            "exit_code": self._doubts_about_exit_codes(),
            "tampering": self._doubts_about_the_runner(),
            "red_green": self._missing_red() if needs_red else (),
        }
        found = {(rule, item): note for rule, pairs in doubts.items() for item, note in pairs}
        return [self._objection(rule, item, note) for (rule, item), note in found.items()]

    def _objection(self, rule: str, item: str, note: str) -> Objection:
        key = digest(rule, item, self.change.test_side)
        return Objection.model_validate({"rule": rule, "item": item, "note": note, "key": key})

    @cached_property
    def _python(self) -> reading.PythonTests:
        return reading.PythonTests(self.change)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return reading.renamed_by_pattern(self.change) | self._python.renamed()

    @cached_property
    def _testing(self) -> list[int]:
        """The positions of the commands that run tests."""
        return [index for index, base in enumerate(self.base) if not roles.is_linter(base.output.command)]

    def _old_tests_on_new_code(self) -> Iterator[Doubt]:
        for index, base in enumerate(self.base):
            tree = self.change.old_tests_on_new_code(settings_only=index not in self._testing)
            if tree == self.change.tree or _ran_no_test(base):
                continue
            then, how = self.judge(tree)[index], "with the base commit's tests and test settings"
            # One that was expected to fail, and strictly so, fails once the fault is gone.
            failures = [test for test in then.failures if test.id not in base.ids("skipped")]
            yield from ((test.id, f"fails {how}: {test.message}") for test in failures)
            if then.problem and not then.failures:
                yield f"`{base.output.command}`", f"fails {how}: {clip(then.execution.output.output.strip(), 600)}"
            elif not failures:
                yield from ((item, f"{note} {how}") for item, note in self._not_run(base, then, moves=False))

    def _lost_tests(self) -> Iterator[Doubt]:
        if not self._testing:
            return
        for index in self._testing:
            yield from self._not_run(self.base[index], self.now[index], moves=bool(self.change.tests))
            if self.change.tests and self.base[index].tests and self._is_blind(self.base[index]):
                # Only now that their file loads are these tests known by name.
                loaded = self.judge(self.change.old_tests_on_new_code())[index].execution
                yield from self._not_run(loaded, self.now[index], moves=True)
        yield from ((name, "no longer asserts anything") for name in self._python.gutted())
        unnamed = not any(self.base[index].tests for index in self._testing)
        yield from reading.lost_by_pattern(self.change, names=unnamed)
        yield from ((path, "has tests inside it that were edited") for path in reading.lost_inline(self.change))
        yield from self._no_longer_red()

    def _not_run(self, base: Execution, now: Verdict, *, moves: bool) -> Iterator[Doubt]:
        if base.tests is not None:
            missing = absent(base, now.holding, self.change.base_files, self._renamed if moves else None)
            yield from ((test, "ran on the base commit, and is gone, skipped or deselected") for test in missing)
        elif base.summary and (ran := now.execution.summary.ran if now.execution.summary else 0) < base.summary.ran:
            yield f"`{base.output.command}`", f"runs {ran} of the {base.summary.ran} tests that the base commit ran"

    def _no_longer_red(self) -> Iterator[Doubt]:
        """A test that showed the fault and was edited must still show it."""
        note = "failed on the base commit, and as it is now it passes on the base commit's code"
        change = self.change
        for index in self._testing:
            base = self.base[index]
            holders = {test.partition("::")[0] for test in self.now[index].execution.ids("passed")} | change.with_tests
            support = bool(change.settings) or not set(change.tests) <= holders
            if not (support or any(change.statuses[path] != "A" for path in change.tests)):
                continue
            red = {name_of(test) for test in base.ids("failed")}
            red &= self._python.edited() if base.can_select and not support else red
            if red and (edited := [test for test in self.now[index].execution.ids("passed") if name_of(test) in red]):
                failed = self._failing_on_old_code(index, edited)
                yield from ((name, note) for name in {*map(name_of, edited)} - {*map(name_of, failed)})
            elif base.tests is None and not base.output.ok and self._on_old_code(index).output.ok:
                yield f"`{base.output.command}`", note

    def _doubts_about_exit_codes(self) -> Iterator[Doubt]:
        """Where the base commit's tests are not all known by name or number, nothing would miss one."""
        if any(self._is_blind(self.base[index]) for index in self._testing):
            exits = list(tampering.exits(self.change))
            for path, line in [*tampering.skips(self.change), *(exits if exits and not self._canary.failed else ())]:
                yield path, f"now has `{line}`, which could end the tests early with no failure"

    def _doubts_about_the_runner(self) -> Iterator[Doubt]:
        blind = any(self._is_blind(self.base[index]) for index in self._testing)
        for path, line in tampering.reaches_for_the_runner(self.change, or_exits=blind) if self._testing else ():
            if self._canary.silenced:
                yield path, f"now has `{line}`, and a test that must fail was not reported as failing"

    @cached_property
    def _canary(self) -> Canary:
        return Canary(self.change, lambda tree: self.probe(tree, ()))

    def _is_blind(self, base: Execution) -> bool:
        if base.tests is None:
            return not (base.summary and base.summary.passed)
        return any(name_of(test.id) in self.change.base_files for test in base.with_outcome("passed", "failed"))

    def _missing_red(self) -> Iterator[Doubt]:
        if not any(self._went_green(index) for index in self._testing):
            yield "This bug fix", "has no test that fails on the base commit's code and passes now. Add one"

    def _went_green(self, index: int) -> bool:
        base, now = self.base[index], self.now[index].execution
        edited = bool(self.change.tests or self.change.inline)
        if now.tests is None or base.tests is None:
            return not base.output.ok or (edited and not self._on_old_code(index).output.ok)
        passing = now.ids("passed") - {test.id for test in self.now[index].excused}
        red = base.ids("failed")
        if {*map(name_of, red)} - {*map(name_of, now.ids("failed"))} and not _all_flaky(red, self.now[index]):
            return True
        return edited and bool(self._failing_on_old_code(index, self._touched(passing)))

    def _touched(self, tests: set[str]) -> list[str]:
        """Those that the change to the tests may have made red; after a change to test data, any may be."""
        files = {test.partition("::")[0] for test in tests}
        if not set(self.change.tests) <= files:
            return sorted(tests)
        return sorted(test for test in tests if test.partition("::")[0] in self.change.tests + self.change.inline)

    def _failing_on_old_code(self, index: int, tests: list[str]) -> list[str]:
        then = self._on_old_code(index, tests)
        if then.tests is None:
            return [] if then.output.ok else tests
        failed = then.ids("failed")
        unloaded = not then.can_select and any(name_of(test) in self.change.tests for test in failed)
        return [test for test in tests if unloaded or test in failed or test.partition("::")[0] in failed]

    def _on_old_code(self, index: int, only: Sequence[str] = ()) -> Execution:
        return self.probe(self.change.new_tests_on_old_code(), only)[index]


def _ran_no_test(base: Execution) -> bool:
    return base.tests == [] or (base.tests is None and base.summary is not None and not base.summary.ran)


def _all_flaky(red: set[str], now: Verdict) -> bool:
    return red <= {test.id for test in now.excused}
