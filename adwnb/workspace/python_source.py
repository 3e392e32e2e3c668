"""Parsing a project's Python, which may be broken."""

import ast
import warnings


def parse(source: bytes | str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # a project's odd escapes are not ours to report
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
