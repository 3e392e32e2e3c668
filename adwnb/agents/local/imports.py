"""Importing what a body takes from the standard library. A model that writes only the body cannot."""

import ast
import builtins
import codecs
from importlib import import_module
from itertools import takewhile

from adwnb.agents.local.functions import Body, Definition, Function, line_ending
from adwnb.workspace.python_source import parse

# Where two export a name, the first has it.
_MODULES = (
    *("collections", "itertools", "functools", "math", "datetime", "decimal", "fractions", "pathlib", "copy", "heapq"),
    *("bisect", "statistics", "operator", "string", "textwrap", "calendar", "re", "json", "csv", "os", "sys", "time"),
)


def with_imports(function: Function, body: Body) -> bytes:
    """The file with this body, and with the imports that the function then lacks."""
    source = function.spliced(body)
    if not (tree := parse(source)):
        return source
    own = next(node for node in ast.walk(tree) if isinstance(node, Definition) and node.lineno == function.node.lineno)
    statements = filter(None, (_import_of(name, own) for name in sorted(_used(own) - _bound(tree))))
    return _inserted(list(statements), source, tree)


def _used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _bound(tree: ast.Module) -> set[str]:
    """In any scope, so that an import never takes a name that the file means otherwise."""
    nodes = list(ast.walk(tree))
    names = {getattr(node, field, None) or "" for node in nodes for field in ("name", "asname", "arg")}
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return _used(tree) if "*" in names else {name.partition(".")[0] for name in names} | stored | set(dir(builtins))


def _import_of(name: str, function: ast.AST) -> str | None:
    taken = [
        node.attr for node in ast.walk(function) if isinstance(node, ast.Attribute) and ast.unparse(node.value) == name
    ]
    if name in _MODULES and taken and all(hasattr(import_module(name), attribute) for attribute in taken):
        return f"import {name}"
    return next((f"from {module} import {name}" for module in _MODULES if name in _exports(module)), None)


def _exports(name: str) -> list[str]:
    module = import_module(name)
    return list(getattr(module, "__all__", dir(module)))


def _inserted(statements: list[str], source: bytes, tree: ast.Module) -> bytes:
    """Below the imports at the top, or else below the docstring or the opening comments."""
    if not statements:
        return source
    text = source.removeprefix(codecs.BOM_UTF8)
    lines = text.splitlines(keepends=True)
    top = list(takewhile(lambda node: isinstance(node, ast.Import | ast.ImportFrom) or _is_text(node), tree.body))
    at = (top[-1].end_lineno or 0) if top else len(list(takewhile(lambda line: line.startswith(b"#"), lines)))
    if not top:
        statements = [*statements, *["", ""] * bool(lines[at].strip())]
    elif _is_text(top[-1]):
        statements = ["", *statements]
    lines[at:at] = [statement.encode() + line_ending(lines[0]) for statement in statements]
    return source.removesuffix(text) + b"".join(lines)


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
