"""What the text of changed tests shows, where running them cannot: a gutted test passes."""

import ast
import doctest
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from adwnb.checks.change import SplitChange

_DECLARED = re.compile(r"""\b(?:test|it)(?:\.\w+)*\(\s*(['"`].+?['"`])\s*[,)]|\b(?:func|def|fn)\s+([Tt]est\w*)""")
_ASSERTION = re.compile(
    r"\b(assert\w*|expect|should|require\.\w+|t\.(Error|Fatal|is|equal|deepEqual)\w*|throw|raise)\b"
)
_TRIVIAL = re.compile(r"^\s*(#|//)|\bassert(\.ok|!)?[ (]+([Tt]rue|1)\b")
_SKIP = re.compile(
    r"\.(skip|only|todo)\b|\b(skip|todo|only):\s*(?!false)|\bx(it|test|describe)\(|\bt\.Skip|#\[ignore|@\S*skip"
)
_ESCAPE = re.compile(
    r"\b(_?[eE]xit|quit|SystemExit|reallyExit)\s*(\(\s*(0|None)?\s*\)|$)|exitCode\s*=\s*0|\batexit\b|excepthook"
    r"""|process\.(on|once)\(\s*['"](exit|beforeExit|uncaught|unhandled)|pytest\.(skip|xfail|exit)|SkipTest"""
)


@dataclass(frozen=True)
class Function:
    body: str
    asserts: bool


class PythonTests:
    """The test functions in the changed Python test files, before and after, by name."""

    def __init__(self, change: SplitChange) -> None:
        files = [path for path in change.tests if path.endswith(".py")]
        self._before = [pair for path in files for pair in _functions(change.before(path))]
        self._after = [pair for path in files for pair in _functions(change.after(path))]

    def renamed(self) -> dict[str, str]:
        """A test whose body is now that of a test with a new name."""
        old_names, new_names = {name for name, _ in self._before}, {name for name, _ in self._after}
        by_body = {function.body: name for name, function in self._after if name not in old_names}
        return {name: by_body[f.body] for name, f in self._before if name not in new_names and f.body in by_body}

    def edited(self) -> set[str]:
        return {name for name, _ in Counter(self._before) - Counter(self._after)} - set(self.renamed())

    def gutted(self) -> list[str]:
        """Those that are still there, and no longer assert anything."""
        before, after = (Counter(name for name, f in side if f.asserts) for side in (self._before, self._after))
        hollow = {name for name, function in self._after if not function.asserts}
        return sorted(name for name in before - after if name in hollow)


def _functions(source: str) -> Iterator[tuple[str, Function]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            body = "\n".join(map(ast.dump, [*node.decorator_list, *node.body]))
            yield node.name, Function(body, _asserts(node.body))


def _asserts(statements: list[ast.stmt]) -> bool:
    """Any call counts, since a helper may assert, and so may the mere absence of an exception."""
    for statement in statements:
        if isinstance(statement, ast.Return):
            return statement.value is not None and _does_something(statement)
        if _does_something(statement):
            return True
    return False


def _does_something(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return any(isinstance(inner, ast.Name) for inner in ast.walk(node.test)) and not _always_true(node.test)
    return isinstance(node, ast.Call | ast.Raise) or any(map(_does_something, ast.iter_child_nodes(node)))


def _always_true(test: ast.expr) -> bool:
    either = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) else []
    return any(isinstance(value, ast.Constant) and value.value for value in either)


def lost_by_pattern(change: SplitChange, *, names: bool) -> Iterator[tuple[str, str]]:
    """What the changed test files no longer have, in any language. `names` is for runners that report none."""
    paths = [path for path in change.tests if names or not path.endswith(".py")]
    edited = ", ".join(path for path in paths if change.statuses[path] != "A")
    if not edited:
        return
    before, after = ("\n".join(map(read, paths)) for read in (change.before, change.after))
    if _assertions(after) < _assertions(before):
        yield edited, "has fewer assertions than on the base commit"
    if names:
        for name in _declared(before) - _declared(after):
            yield name, "is a test of the base commit that is gone"
        kept = "\n".join(change.after(path) for path in paths if change.statuses[path] == "M")
        if len(_SKIP.findall(kept)) > len(_SKIP.findall(before)):
            yield edited, "skips tests that the base commit ran"


def _assertions(text: str) -> int:
    lines = [
        line for line in text.splitlines() if not _TRIVIAL.search(line) and not re.search(r"import |require\(", line)
    ]
    return len(_ASSERTION.findall("\n".join(lines)))


def _declared(text: str) -> Counter[str]:
    return Counter(quoted[1:-1] or plain for quoted, plain in _DECLARED.findall(text))


def lost_inline(change: SplitChange) -> Iterator[str]:
    """The files whose tests lie among the code, where they cannot be put back alone, and have been edited."""
    files = [path for path in change.code if path.endswith(".rs") or path in change.with_doctests]
    now = (
        sum(
            (_inline_tests(path, change.after(path)) for path in change.code if path.endswith((".rs", ".py"))),
            Counter[str](),
        )
        if files
        else Counter()
    )
    for path in files:
        if _inline_tests(path, change.before(path)) - now:
            yield path


def _inline_tests(path: str, text: str) -> Counter[str]:
    if path.endswith(".rs"):
        lines = [
            line.strip()
            for line in "".join(re.split(r"(#\[cfg\(test\)\]|#\[test\])", text, maxsplit=1)[1:]).splitlines()
        ]
        return Counter(line for line in lines if re.search(r"\w", line) and not line.startswith(("use ", "//")))
    try:
        examples = doctest.DocTestParser().get_examples(re.sub(r"\"\"\"|'''", "\n\n", text))
    except ValueError:
        return Counter()
    return Counter(f"{example.source}{example.want.strip()}" for example in examples)


def escapes(change: SplitChange) -> Iterator[tuple[str, str]]:
    """New lines of code that could end or skip a test run early, and leave its exit code at 0."""
    for path in change.code:
        if path.endswith((".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".rb")):
            yield from ((path, line.strip()) for line in change.added_lines(path) if _ESCAPE.search(line))
