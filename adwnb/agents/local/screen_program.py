"""Tries many edits of one function in one pytest process, each in a fork, and prints those that the tests let pass.

It runs in the project's Python, from its text, so it imports nothing of adwnb. Its argument is JSON.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import time
import tokenize
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import pytest


class Screen:
    def __init__(self, order: dict[str, Any]) -> None:
        self.order, self.path = order, Path(order["path"]).resolve()
        self.functions: list[FunctionType] = []

    def pytest_runtestloop(self, session: Any) -> bool:
        order = self.order
        self.functions = [each for each in gc.get_objects() if type(each) is FunctionType and self.is_it(each.__code__)]
        wanted = [item for item in session.items if item.nodeid in order["wanted"]]
        passing = [item for item in session.items if item.nodeid not in order["failing"]]
        began = time.monotonic()
        if self.functions and wanted and self.passes([0, 0, ""], passing, order["seconds"]):
            limit = 0.1 + 3 * (time.monotonic() - began)
            for number, edit in enumerate(order["edits"]):
                if time.monotonic() < began + order["seconds"] and self.passes(edit, wanted + passing, limit):
                    print(f"\nedit {number} passes", flush=True)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        """Before pytest words a failure, which takes far longer than the test."""
        if call.excinfo and not (call.excinfo.errisinstance(pytest.skip.Exception) or item.get_closest_marker("xfail")):
            os._exit(1)

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Only here do the failures of `unittest` cases show."""
        if report.failed:
            os._exit(1)

    def passes(self, edit: list[Any], items: list[Any], seconds: float) -> bool:
        if pid := os.fork():
            return not os.waitpid(pid, 0)[1]
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            signal.setitimer(signal.ITIMER_PROF, seconds)  # it kills, and leaves the tests their own alarm
            for function in self.functions:
                function.__code__ = self.edited(*edit)
            for item, following in zip(items, [*items[1:], None]):  # noqa: B905
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            os._exit(0)
        finally:
            os._exit(1)

    def edited(self, start: int, end: int, text: str) -> CodeType:
        with tokenize.open(self.path) as file:
            source = file.read().encode()
        at = sum(len(line) + 1 for line in source.split(b"\n")[: self.order["body_line"] - 1])
        module = source[: at + start].decode() + text + source[at + end :].decode()
        return next(filter(self.is_it, _within(compile(module, self.path, "exec", dont_inherit=True))))

    def is_it(self, code: CodeType) -> bool:
        here = (code.co_name, code.co_firstlineno) == (self.order["name"], self.order["line"])
        return here and Path(code.co_filename).resolve() == self.path


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    pytest.main([given["tests"], "--capture=no", "-o", "addopts="], plugins=[Screen(given)])
