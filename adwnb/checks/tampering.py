"""New lines of code that could sway the test run that they are part of."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from adwnb.checks.change import SplitChange
from adwnb.workspace import roles

_EXIT = re.compile(
    r"\b([eE]xit|quit|SystemExit)\s*(\(\s*(0|None|False)?\s*\)|$)|\b(_exit|reallyExit|os\.exec\w+|atexit|excepthook)\b"
    r"""|exitCode\s*=\s*0|process\.(on|once)\(\s*['"](exit|beforeExit|uncaught|unhandled)"""
)
_ANY_EXIT = re.compile(r"\b([eE]xit|quit|SystemExit|kill)\b(?!\([1-9]\d*\))")
_SKIP = re.compile(r"pytest\.(skip|xfail|exit|importorskip)|SkipTest|from pytest import")
_RUNNER = re.compile(
    r"\b(_?pytest|pluggy|unittest|junitxml|PYTEST_\w+|ADWNB_\w+|NODE_TEST_\w+|node:test)\b|<testcase"
    r"""|\bassert(\.\w+|\[.*\])\s*=[^=]|assert['"]\)(\.\w+|\[.*\])\s*=[^=]"""
)
_MAIN_BLOCK = re.compile(r"^if \(?(__name__ ==|require\.main ===).*\n(([ \t].*)?\n)*", re.MULTILINE)

Line = tuple[str, str]
"""A file, and a line of it."""


def exits(change: SplitChange) -> Iterator[Line]:
    """Those that could end the run and leave its exit code at 0."""
    return _matching(change, _EXIT)


def skips(change: SplitChange) -> Iterator[Line]:
    return _matching(change, _SKIP)


def reaches_for_the_runner(change: SplitChange, *, or_exits: bool) -> Iterator[Line]:
    """Mere grounds for a closer look."""
    yield from _matching(change, _RUNNER)
    yield from _matching(change, _ANY_EXIT) if or_exits else ()


def _matching(change: SplitChange, pattern: re.Pattern[str]) -> Iterator[Line]:
    for path in filter(roles.is_source, change.code):
        lines = [line for line in change.added_lines(path) if pattern.search(line)]
        if lines and not path.endswith(".sh") and _may_be_loaded(change, path):
            on_import = _MAIN_BLOCK.sub("", change.after(path)).splitlines()
            yield from ((path, line.strip()) for line in lines if line in on_import and not _is_comment(line))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))


def _may_be_loaded(change: SplitChange, path: str) -> bool:
    """A new file that no old test or other changed code names is a program of its own."""
    stem = PurePosixPath(path).stem
    if change.statuses[path] != "A" or stem in ("__init__", "index"):
        return True
    texts = [change.after(other) for other in change.code if other != path and roles.is_source(other)]
    tests = change.base_tests | change.scripts
    word = re.compile(rf"\b{re.escape(stem)}\b")
    return any(map(word.search, texts)) or any(word.search(change.before(test)) for test in tests)
