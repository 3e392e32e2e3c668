"""Which functions a failing test points at. Nothing is run: names in the source stand in for calls."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from adwnb.agents.local.functions import Function, Module
from adwnb.schema.checks import TestResult
from adwnb.workspace import roles

MAX_MODULES = 200
MAX_BODY_LINES = 60
FRAME = re.compile(r'^\s*(?:File ")?(\S[^\n":]*\.py)(?::|", line )(\d+)', re.MULTILINE)


@dataclass(frozen=True)
class Lead:
    """A failure, its test's source where that was found, and the functions to try, the likeliest first."""

    failure: TestResult
    test: Function | None
    suspects: list[Function]
    failing_through: dict[Function, list[str]]
    """For each suspect, the failures in that test's file that may be its doing."""


def find_lead(
    failure: TestResult,
    failures: Sequence[TestResult],
    task: str,
    root: Path,
    files: Sequence[str],
    protected: Callable[[str], bool] = lambda path: False,
) -> Lead:
    test_file = failure.id.partition("::")[0]
    frames = _frames(failure.details, files)
    fixtures = [str(folder / "conftest.py") for folder in PurePosixPath(test_file).parents]
    modules = _imported([test_file, *fixtures, *(path for path, _ in frames)], root, files)
    functions = [function for module in modules for function in module.functions()]
    calls = Calls(modules, functions)

    tests = [f for f in functions if f.module.path == test_file and f.node.name.startswith("test")]
    test = next((f for f in tests if _is_run_by(f, failure)), None)
    reach = {f: calls.reached_from(f) for f in tests}
    failing = {f: [other.id for other in failures if _is_run_by(f, other)] for f in tests}
    passing, reached = [reach[f] for f in tests if not failing[f]], reach[test] if test else {}
    stack = [f for path, line in frames for f in functions if f.module.path == path and line in f.span]
    words = set(re.findall(r"\w+", task))

    def score(function: Function) -> float:
        return (
            2.0 * (function in stack)
            + 2.0 * (function in stack[-1:])
            + 2.0 * (function.node.name in words)
            + 3.0 * (function in reached) / (1 + 0.25 * reached.get(function, 0))
            # What the passing tests use too is less likely to be at fault.
            - 1.5 * sum(function in others for others in passing) / max(len(passing), 1)
        )

    def may_edit(path: str) -> bool:
        return not (path == test_file or roles.is_test(path) or roles.is_setting(path, []) or protected(path))

    suspects = [
        function
        for function in functions
        if (function in reached or function in stack or function.node.name in words)
        and may_edit(function.module.path)
        and function.editable
        and len(function.body) <= MAX_BODY_LINES
    ]
    through = {s: [name for f in tests if f is test or s in reach[f] for name in failing[f]] for s in suspects}
    return Lead(failure, test, sorted(suspects, key=score, reverse=True), through)


class Calls:
    """Who may call whom. To name a class is to reach its special methods, and a parameter may name a fixture."""

    def __init__(self, modules: Sequence[Module], functions: Sequence[Function]) -> None:
        self._named: defaultdict[str, list[Function]] = defaultdict(list)
        for function in functions:
            name = function.node.name
            self._named[function.owner if name.startswith("__") and name.endswith("__") else name].append(function)
        for module in modules:
            for node in ast.walk(module.tree):
                if isinstance(node, ast.alias) and node.asname:
                    self._named[node.asname] = [*self._named[node.asname], *self._named[node.name]]

    def reached_from(self, start: Function) -> dict[Function, int]:
        """Each function that `start` leads to, and through how many calls."""
        depths, queue = {start: 0}, [start]
        for caller in queue:
            for node in ast.walk(caller.node):
                name = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", None)
                for callee in self._named.get(name or "", ()):
                    if callee not in depths:
                        depths[callee] = depths[caller] + 1
                        queue.append(callee)
        return depths


def _is_run_by(test: Function, failure: TestResult) -> bool:
    return failure.id.partition("[")[0].endswith(
        "::".join(filter(None, [test.module.path, test.owner, test.node.name]))
    )


def _frames(traceback: str, files: Sequence[str]) -> list[tuple[str, int]]:
    """The project's own frames, outermost first. A frame's path may be absolute."""
    known, frames = set(files), []
    for path, line in FRAME.findall(traceback):
        parts = PurePosixPath(path).parts
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        if "site-packages" not in parts and (found := next((tail for tail in tails if tail in known), None)):
            frames.append((found, int(line)))
    return frames


def _imported(starts: Sequence[str], root: Path, files: Sequence[str]) -> list[Module]:
    """The modules that `starts` import, nearest first, so that a large project is never read whole."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for path in files:
        if path.endswith(".py"):
            by_name[path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]].append(path)
    known = set(files)
    queue = [path for path in dict.fromkeys(starts) if path in known]
    modules: list[Module] = []
    for path in queue:
        if len(modules) < MAX_MODULES and (module := Module.read(root, path)):
            modules.append(module)
            for name in _imports(module):
                endings = (f"/{name}.py", f"/{name}/__init__.py")
                candidates = by_name.get(name.rpartition("/")[2], ())
                queue += [file for file in candidates if f"/{file}".endswith(endings) and file not in queue]
    return modules


def _imports(module: Module) -> list[str]:
    """What a module imports, as paths with no suffix."""
    names = []
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Import):
            names += [alias.name.replace(".", "/") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = module.path.split("/")[: -node.level] if node.level else []
            source = [*package, *filter(None, (node.module or "").split("."))]
            names += ["/".join(source), *("/".join([*source, alias.name]) for alias in node.names)]
    return names
