"""Tests that share a file with the code: Rust's test modules and Python's doctests."""

import ast
import re

from adwnb.workspace.python_source import parse

_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{$.*?^\}", re.MULTILINE | re.DOTALL)
_EXAMPLES = re.compile(r"^[ \t]*>>> .*(?:\n.*\S.*)*", re.MULTILINE)
_Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def tests_in(path: str, text: str) -> list[str]:
    return (_RUST_TESTS if path.endswith(".rs") else _EXAMPLES).findall(text)


def transplant(path: str, source: str, code: str) -> str:
    """`code`, with the tests of `source`, which is another version of the same file."""
    if path.endswith(".rs"):
        return "\n".join([_RUST_TESTS.sub("", code), *tests_in(path, source), ""])
    if not ((donor := parse(source)) and (module := parse(code))):
        return code
    _copy_docstrings(donor, module)
    return ast.unparse(module)


def _copy_docstrings(donor: _Documented, node: _Documented) -> None:
    if ast.get_docstring(donor) is not None:
        node.body[: ast.get_docstring(node) is not None] = donor.body[:1]
    donors = {child.name: child for child in donor.body if isinstance(child, _Documented)}
    for child in node.body:
        if isinstance(child, _Documented) and child.name in donors:
            _copy_docstrings(donors[child.name], child)
