"""From a body that the model wrote to the edits that are worth a test run."""

import ast
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches

from adwnb.agents.local.functions import Body, Function
from adwnb.workspace.python_source import parse

MAX_PARTS = 4
ORDINARY = {"0", "1", "-1", "2", "''", "[]", "{}", "()", "None", "True", "False"}

Hunk = tuple[int, int, Body]
"""The old lines from and to, and what replaces them."""


def meaning(body: Body) -> str | None:
    """What is equal for two bodies that differ only in comments and layout. None if the body is not Python."""
    tree = _tree(body)
    return ast.dump(tree) if tree and any(body) else None


def edits(function: Function, body: Body) -> Iterator[Body]:
    """Each change alone, then the rewrite less its cosmetic changes.

    A wrong rewrite often holds the right line, and one that passes often does more than was asked.
    """
    hunks = _hunks(function.body, body)
    if whole := meaning(body):
        for hunk in list(hunks):
            others = [other for other in hunks if other != hunk]
            if meaning(_apply(function.body, others)) == whole:
                hunks = others
    parts = [part for hunk in hunks for part in (*_altered_lines(function.body, hunk), hunk)]
    yield from (_apply(function.body, [part]) for part in parts[:MAX_PARTS] if [part] != hunks)
    yield _apply(function.body, hunks)


def special_cases(function: Function, body: Body, test: Function | None) -> bool:
    """Whether the body newly compares with a value from the test's file, which would pass a test and fix nothing."""
    tree = _tree(body)
    if not (tree and test):
        return False
    compared = {
        ast.unparse(side)
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq)
        for side in (node.left, *node.comparators)
    }
    return bool(compared & _literals(test.module.tree) - _literals(function.module.tree) - ORDINARY)


def _literals(tree: ast.AST) -> set[str]:
    kinds = ast.Constant | ast.List | ast.Tuple | ast.Dict
    return {ast.unparse(node) for node in ast.walk(tree) if isinstance(node, kinds)}


def _tree(body: Body) -> ast.Module | None:
    return parse("\n".join(["if True:", *body, ""]))


def _hunks(old: Body, new: Body) -> list[Hunk]:
    """Comments at the top of a change are a hunk of their own, and so are lines that are replaced one for one."""
    hunks: list[Hunk] = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        code, new_code = start + _comments(old[start:stop]), new_start + _comments(new[new_start:new_stop])
        hunks.append((start, code, new[new_start:new_code]))
        if new_stop - new_code == stop - code:
            hunks += [(at, at + 1, (line,)) for at, line in enumerate(new[new_code:new_stop], code)]
        else:
            hunks.append((code, stop, new[new_code:new_stop]))
    return [(start, stop, lines) for start, stop, lines in hunks if old[start:stop] != lines]


def _comments(lines: Body) -> int:
    """How many lines at the top are comments or blank."""
    return next((at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), len(lines))


def _altered_lines(old: Body, hunk: Hunk) -> Iterator[Hunk]:
    """Within a hunk of several lines, each old line with the new one that is nearly the same."""
    start, stop, lines = hunk
    for at in range(start, stop) if stop - start > 1 or len(lines) > 1 else ():
        if near := get_close_matches(old[at], lines, n=1, cutoff=0.8):
            yield at, at + 1, (near[0],)


def _apply(old: Body, hunks: Sequence[Hunk]) -> Body:
    lines = list(old)
    for start, stop, replacement in reversed(hunks):
        lines[start:stop] = replacement
    return tuple(lines)
