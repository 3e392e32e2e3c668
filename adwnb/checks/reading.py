"""What the text of changed tests shows, where running them cannot: a gutted test passes."""

import ast
import doctest
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from adwnb.checks.change import SplitChange
from adwnb.workspace import roles
from adwnb.workspace.python_source import parse

_DECLARED = re.compile(r"""\b(?:test|it)(?:\.\w+)*\(\s*(['"`].+?['"`])\s*[,)]|\b(?:func|def|fn)\s+([Tt]est\w*)""")
_ASSERTION = re.compile(
    r"\b(assert\w*|expect|should|require\.\w+|t\.(Error|Fatal|is|equal|deepEqual)\w*|throw|raise)\b"
)
_TRIVIAL = re.compile(r"^\s*(#|//)|\bassert(\.ok|!)?[ (]+([Tt]rue|1)\b")
_SKIP = re.compile(
    r"\.(skip|only|todo)\b|\b(skip|todo|only):\s*(?!false)|\bx(it|test|describe)\(|\bt\.Skip|#\[ignore|@\S*skip"
)


@dataclass(frozen=True)
class Body:
    statements: frozenset[str]
    asserts: bool


class PythonTests:
    """The test functions in the changed Python test files, before and after, by name."""

    def __init__(self, change: SplitChange) -> None:
        files = [path for path in change.tests if path.endswith(".py")]
        self._before = [pair for path in files for pair in _functions(change.before(path))]
        self._after = [pair for path in files for pair in _functions(change.after(path))]

    def renamed(self) -> dict[str, str]:
        """For a test whose statements all live on in tests with new names, the one that has most of them."""
        old_names, new_names = {name for name, _ in self._before}, {name for name, _ in self._after}
        fresh = {name: function.statements for name, function in self._after if name not in old_names}
        gone = [(name, function.statements) for name, function in self._before if name not in new_names]
        kept = frozenset[str]().union(*fresh.values())
        return {
            name: min(fresh, key=lambda heir: (len(old - fresh[heir]), len(fresh[heir])))
            for name, old in gone
            if fresh and old <= kept
        }

    def edited(self) -> set[str]:
        return {name for name, _ in Counter(self._before) - Counter(self._after)} - set(self.renamed())

    def gutted(self) -> list[str]:
        """Those that are still there, or have a namesake, and no longer assert anything."""
        before, after = (Counter(name for name, f in side if not f.asserts) for side in (self._before, self._after))
        return sorted({name for name, function in self._before if function.asserts} & set(after - before))


def _functions(source: str) -> Iterator[tuple[str, Body]]:
    for node in ast.walk(module) if (module := parse(source)) else ():
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            body = node.body[ast.get_docstring(node) is not None :]
            yield node.name, Body(frozenset(map(ast.dump, [*node.decorator_list, *body])), _asserts(body))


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
    paths = [path for path in change.tests if roles.is_source(path) and (names or not path.endswith(".py"))]
    edited = ", ".join(path for path in paths if change.statuses[path] != "A")
    if not edited:
        return
    before, after = ("\n".join(map(read, paths)) for read in (change.before, change.after))
    if _assertions(after) < _assertions(before):
        yield edited, "has fewer assertions than on the base commit"
    if names:
        for name in (_declared(before) - _declared(after)).keys() - renamed_by_pattern(change).keys():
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


def renamed_by_pattern(change: SplitChange) -> dict[str, str]:
    """In any language, a test whose text up to the next test is now that of one with a new name."""
    paths = list(filter(roles.is_source, change.tests))
    before, after = (dict(one for p in paths for one in _bodies(read(p))) for read in (change.before, change.after))
    by_body = {body: name for name, body in after.items() if name not in before}
    return {name: by_body[body] for name, body in before.items() if name not in after and body in by_body}


def _bodies(text: str) -> Iterator[tuple[str, str]]:
    parts = _DECLARED.split(text)
    for quoted, plain, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield plain or quoted[1:-1], re.sub(r"""[\s;,'"]""", "", body)


def lost_inline(change: SplitChange) -> Iterator[str]:
    """The files whose tests lie among the code, where they cannot be put back alone, and have been edited."""
    files = [path for path in change.code if path.endswith(".rs") or path in change.with_doctests]
    now = Counter(test for path in change.code if files for test in _inline_tests(path, change.after(path)).elements())
    for path in files:
        if _inline_tests(path, change.before(path)) - now:
            yield path


def _inline_tests(path: str, text: str) -> Counter[str]:
    if path.endswith(".rs"):
        tests = "".join(re.split(r"(#\[cfg\(test\)\]|#\[test\])", text, maxsplit=1)[1:])
        return Counter(re.sub(r"[\s,]", "", one) for one in re.findall(r"^\s*(assert[^;]*)", tests, re.MULTILINE))
    try:
        examples = doctest.DocTestParser().get_examples(re.sub(r"\"\"\"|'''", "\n\n", text))
    except ValueError:
        return Counter()
    return Counter(f"{example.source}{example.want.strip()}" for example in examples)
