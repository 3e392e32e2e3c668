"""Undoing the slips that most one-line bugs are: an operator, a constant, a name, an order, a call.

A small model copies such a slip along with the rest. There are few enough to try them all.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise

from adwnb.agents.local.functions import Body, Function

Edit = tuple[int, int, str]
"""The bytes of the body from and to, and what replaces them."""

_ALIKE = (
    *("< <= > >= == !=", "+ - * / // %", "& | ^", "<< >>", "* **", "and or", "True False", "break continue"),
    *("min max", "any all", "append extend", "upper lower", "strip lstrip rstrip"),
    *("startswith endswith", "keys values items", "split rsplit", "find rfind", "floor ceil round", "pop popleft"),
)
_OTHERS = {"is": ["is not"], "is not": ["is"], "in": ["not in"], "not in": ["in"]}
for _words in map(str.split, _ALIKE):
    for _word in _words:
        _OTHERS.setdefault(_word, []).extend(other for other in _words if other != _word)
_FORGOTTEN = "str({})", "int({})", "abs({})", "list({})", "sorted({})", "{}.strip()", "{}.lower()"
_OPERATOR = re.compile(rb"is not|not in|[a-z]+|[<>=!]=|[-+*/%&|^<>]+")
_NUMERIC = ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.BinOp


class Slips:
    def __init__(self, function: Function) -> None:
        self._text = "\n".join(function.body).encode()
        self._first_line = function.body_line
        self._starts = [0, *(match.end() for match in re.finditer(b"\n", self._text))]
        statements = [node for node in function.node.body if node.lineno >= self._first_line]
        self._nodes = [node for statement in statements for node in _walk(statement)]
        parameters = [node.arg for node in ast.walk(function.node) if isinstance(node, ast.arg)]
        stored = [node.id for node in self._nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        self._variables = [name for name in dict.fromkeys([*parameters, *stored]) if name not in ("self", "cls")]
        self._attributes = sorted({node.attr for node in self._nodes if isinstance(node, ast.Attribute)})
        helpers = [node for node in function.module.tree.body if isinstance(node, ast.FunctionDef)]
        self._keys = ["len", "abs", "int", "str.lower", *(node.name for node in helpers if len(node.args.args) == 1)]

    def edits(self) -> list[Edit]:
        """The likeliest kinds first, since the time may not reach to all."""
        kinds = (
            *(self._words, self._numbers, self._orders, self._sides, self._options, self._surplus),
            *(self._off_by_one, self._negations, self._names, self._missing_calls),
        )
        edits = (edit for kind in kinds for node in self._nodes for edit in kind(node))
        return [edit for edit in dict.fromkeys(edits) if self._text[edit[0] : edit[1]] != edit[2].encode()]

    def body(self, edit: Edit) -> Body:
        start, end, text = edit
        return tuple((self._text[:start].decode() + text + self._text[end:].decode()).split("\n"))

    def _words(self, node: ast.AST) -> Iterator[Edit]:
        for left, right in _operands(node):
            if found := _OPERATOR.search(self._text, self._span(left)[1], self._span(right)[0]):
                yield from self._others(*found.span())
        if isinstance(node, ast.Name | ast.Constant | ast.Break | ast.Continue):
            yield from self._others(*self._span(node))
        if isinstance(node, ast.Attribute):
            yield from self._others(*self._attribute(node))

    def _numbers(self, node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            yield from self._as(node, map(str, (node.value + 1, node.value - 1, 0, 1)))
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(1)):
                yield from self._as(node, "0")
            case ast.Compare(left, [ast.Eq()], [ast.Constant(int(bound))]):  # a base case that is too narrow
                wider = f"<= {bound + 1}", f">= {bound - 1}"
                yield from self._as(node, (f"{self._source(left)} {ending}" for ending in wider))

    def _orders(self, node: ast.AST) -> Iterator[Edit]:
        listed = node.args if isinstance(node, ast.Call) else node.elts if isinstance(node, ast.Tuple) else []
        for first, second in [*combinations(listed[:6], 2), *(_operands(node) if isinstance(node, ast.BinOp) else ())]:
            (start, gap), (resume, end) = self._span(first), self._span(second)
            yield start, end, self._source(second) + self._text[gap:resume].decode() + self._source(first)

    def _sides(self, node: ast.AST) -> Iterator[Edit]:
        """A slice that keeps the wrong end."""
        if isinstance(node, ast.Slice) and not node.step and (bound := node.lower or node.upper):
            size = self._source(bound).removeprefix("-")
            yield from self._as(node, (f"{size}:", f":{size}", f"-{size}:", f":-{size}"))

    def _options(self, node: ast.AST) -> Iterator[Edit]:
        """A keyword argument too many, or an ordering that lacks one."""
        if not isinstance(node, ast.Call):
            return
        given: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
        given.sort(key=self._span)
        for before, argument in pairwise(given):
            if isinstance(argument, ast.keyword):
                yield self._span(before)[1], self._span(argument)[1], ""
        if (name := self._source(node.func).rpartition(".")[2]) in ("sorted", "sort", "min", "max"):
            at, comma = (self._span(given[-1])[1], ", ") if given else (self._span(node)[1] - 1, "")
            options = ["reverse=True"] * name.startswith("sort") + [f"key={key}" for key in self._keys]
            yield from ((at, at, comma + option) for option in options if not _has(node, option.partition("=")[0]))

    def _surplus(self, node: ast.AST) -> Iterator[Edit]:
        """Only a number or a sign. Less a call or a condition, code may pass its tests by doing too little."""
        match node:
            case (
                ast.BinOp(rest, _, ast.Constant()) | ast.BinOp(ast.Constant(), _, rest) | ast.UnaryOp(ast.USub(), rest)
            ):
                yield from self._as(node, [self._source(rest)])

    def _off_by_one(self, node: ast.AST) -> Iterator[Edit]:
        form = "{} {} 1"
        match node:
            case ast.Call(args=values) | ast.Tuple(values, ast.Load()):
                pass
            case ast.Compare(left, _, others):
                values = [left, *others]
            case ast.BinOp(left, ast.Mult() | ast.Div() | ast.FloorDiv() | ast.Mod(), right):
                values, form = [left, right], "({} {} 1)"
            case ast.Slice(lower, upper):
                values = [bound for bound in (lower, upper) if bound]
            case ast.Subscript(slice=value) | ast.Assign(value=value) | ast.Return(ast.expr() as value):
                values = [value]
            case _:
                return
        for value in values:
            if isinstance(value, _NUMERIC):
                yield from self._as(value, (form.format(self._source(value), sign) for sign in "+-"))

    def _negations(self, node: ast.AST) -> Iterator[Edit]:
        tests = [node.test] if isinstance(node, ast.If | ast.While | ast.IfExp) else getattr(node, "ifs", [])
        for test in node.values if isinstance(node, ast.BoolOp) else tests:
            if isinstance(test, _NUMERIC):
                yield from self._as(test, [f"not {self._source(test)}"])

    def _names(self, node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Name) and node.id in self._variables:
            yield from self._as(node, self._variables)
        if isinstance(node, ast.Attribute):
            yield from ((*self._attribute(node), name) for name in self._attributes)

    def _missing_calls(self, node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in self._variables:
            yield from self._as(node, (call.format(node.id) for call in _FORGOTTEN))

    def _others(self, start: int, end: int) -> Iterator[Edit]:
        return ((start, end, other) for other in _OTHERS.get(self._text[start:end].decode(), ()))

    def _as(self, node: ast.expr, texts: Iterable[str]) -> Iterator[Edit]:
        return ((*self._span(node), text) for text in texts)

    def _attribute(self, node: ast.Attribute) -> tuple[int, int]:
        end = self._span(node)[1]
        return end - len(node.attr.encode()), end

    def _source(self, node: ast.expr) -> str:
        return self._text[slice(*self._span(node))].decode()

    def _span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        start, end = (self._starts[line - self._first_line] for line in (node.lineno, node.end_lineno or node.lineno))
        return start + node.col_offset, end + (node.end_col_offset or 0)


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Not into f-strings, whose parts have no true positions before Python 3.12."""
    yield node
    for child in () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node):
        yield from _walk(child)


def _has(call: ast.Call, keyword: str) -> bool:
    return any(given.arg == keyword for given in call.keywords)


def _operands(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """The pairs that have an operator between them."""
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            return [(left, right)]
        case ast.Compare(left, _, others):
            return list(zip([left, *others], others, strict=False))
        case ast.BoolOp(_, [left, right]):
            return [(left, right)]
    return []
