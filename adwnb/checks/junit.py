"""Reading JUnit XML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from adwnb.schema.checks import TestOutcome, TestResult
from adwnb.schema.text import clip, title

_DETAIL_CHARACTERS = 6000
_WORST_LAST: tuple[TestOutcome, ...] = ("passed", "skipped", "failed")


def read_reports(paths: list[Path], folder: Path) -> list[TestResult] | None:
    """The tests of all that are JUnit reports among `paths`, or None if none is. `folder` is where they ran."""
    reports = [cases for path in paths if (cases := _cases(path)) is not None]
    if not reports:
        return None
    tests: dict[str, TestResult] = {}
    for test in (_result(case, folder) for cases in reports for case in cases):
        # One id may come twice, as when a test passes and its teardown fails.
        tests[test.id] = max(tests.get(test.id, test), test, key=lambda one: _WORST_LAST.index(one.outcome))
    return list(tests.values())


def _cases(path: Path) -> list[Any] | None:
    from junitparser import JUnitXml, JUnitXmlError, TestCase

    try:
        report = JUnitXml.fromfile(str(path))
    except (JUnitXmlError, SyntaxError, OSError):
        return None
    # Node's runner puts cases beside the suites as well as inside them.
    return [TestCase.fromelem(element) for element in report._elem.iter("testcase")]


def _result(case: Any, folder: Path) -> TestResult:
    faults = [result for result in case.result if result._tag != "skipped"]
    outcome: TestOutcome = "failed" if faults else "skipped" if case.result else "passed"
    return TestResult(
        id=_test_id(case.classname or "", (case.name or "").replace(f"{folder}/", ""), case._elem.get("file"), folder),
        outcome=outcome,
        seconds=case.time or 0.0,
        message=title(faults[0].message or faults[0].text or "", 300) if faults else "",
        details=clip("\n".join(fault.text or "" for fault in faults), _DETAIL_CHARACTERS),
    )


def _test_id(classname: str, name: str, file: str | None, folder: Path) -> str:
    """pytest's node id where the report's dotted class name leads to one, so that people can paste it."""
    dotted, tail = (classname, [name]) if classname else (name, [])
    for module in _modules(dotted, file, folder):
        stem = module.removesuffix(".py").replace("/", ".")
        if dotted == stem or dotted.startswith(f"{stem}."):
            return "::".join([module, *dotted[len(stem) :].split(".")[1:], *tail])
    return "::".join([dotted, *tail])


def _modules(dotted: str, file: str | None, folder: Path) -> Iterator[str]:
    """`file` is where a test is defined, which for an inherited one is not the module that runs it."""
    if file:
        yield file
        parts = dotted.split(".")
        candidates = ("/".join(parts[:count]) + ".py" for count in range(len(parts), 0, -1))
        yield from (module for module in candidates if (folder / module).is_file())
