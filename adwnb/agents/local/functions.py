"""The functions of a Python file, and putting a new body into one while every other byte stays."""

import ast
import io
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path

from adwnb.workspace.python_source import parse

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Body = tuple[str, ...]
"""Lines with their indentation and without their line ends."""


@dataclass(frozen=True)
class Module:
    path: str
    source: bytes
    tree: ast.Module

    @classmethod
    def read(cls, root: Path, path: str) -> "Module | None":
        """None for what is not a Python file of this tree. A link is not one, since it may lead anywhere."""
        file = root / path
        if file.suffix != ".py" or not file.is_file() or file.resolve() != root.resolve() / path:
            return None
        source = file.read_bytes()
        tree = parse(source)
        return cls(path, source, tree) if tree else None

    def functions(self) -> Iterator["Function"]:
        """Functions and methods. One that is nested in another is part of that one's body."""
        scopes: list[tuple[ast.AST, str]] = [(self.tree, "")]
        for scope, owner in scopes:
            for node in ast.iter_child_nodes(scope):
                if isinstance(node, Definition):
                    yield Function(self, node, owner)
                elif isinstance(node, ast.stmt):
                    scopes.append((node, node.name if isinstance(node, ast.ClassDef) else owner))

    def lines(self, start: int, stop: int) -> Body:
        return tuple(line.decode(self.encoding, "replace") for line in self.source.splitlines()[start:stop])

    @property
    def encoding(self) -> str:
        return tokenize.detect_encoding(io.BytesIO(self.source).readline)[0]


@dataclass(frozen=True, eq=False)
class Function:
    module: Module
    node: Definition
    owner: str = ""

    def __str__(self) -> str:
        return f"{self.owner}.{self.node.name}".lstrip(".")

    @property
    def span(self) -> range:
        """Its line numbers, which start at 1."""
        return range(self.node.lineno, (self.node.end_lineno or self.node.lineno) + 1)

    @property
    def first_line(self) -> int:
        """That of its first decorator, if it has one."""
        return _first_line(self.node)

    @property
    def body_line(self) -> int:
        return self._body_start + 1

    @property
    def description(self) -> str:
        """For one with no docstring: the comment above it, or else the texts that its module holds."""
        if ast.get_docstring(self.node):
            return ""
        above = takewhile(
            lambda line: line.strip().startswith("#"), reversed(self.module.lines(0, self.first_line - 1))
        )
        values = [node.value for node in self.module.tree.body if isinstance(node, ast.Expr)]
        texts = [value.value for value in values if isinstance(value, ast.Constant) and isinstance(value.value, str)]
        return " ".join(" ".join([line.strip("# \t") for line in above][::-1] or texts).split())

    @property
    def indent(self) -> str:
        """The indentation of the body."""
        return _indent_of(self._line(self.node.body[0].lineno))

    @property
    def head(self) -> str:
        """The class, decorators, signature and docstring, which a model never gets to change."""
        lines = self.module.lines(self.first_line - 1, self._body_start)
        return "\n".join([f"class {self.owner}:", *lines] if self.owner else lines)

    @property
    def body(self) -> Body:
        return self.module.lines(self._body_start, self.span[-1])

    @property
    def text(self) -> str:
        return "\n".join([self.head, *self.body])

    @property
    def editable(self) -> bool:
        """Whether the body has lines of its own."""
        return len(self.indent) == self.node.body[0].col_offset and bool(self.body)

    def body_from(self, reply: str) -> Body:
        """The lines of `reply`, which goes on from `head`, up to the first that is outside the function."""
        lines: list[str] = []
        for line in reply.replace("\r", "").split("\n"):
            if line.strip() and not line.startswith(self.indent):
                break
            lines.append(line.rstrip())
        return tuple("\n".join(lines).strip("\n").split("\n"))

    def spliced(self, body: Sequence[str]) -> bytes:
        """The file with this body. Lines that stay keep their bytes, and new ones end as the signature does."""
        lines = self.module.source.splitlines(keepends=True)
        before, old, after = lines[: self._body_start], lines[self._body_start : self.span[-1]], lines[self.span[-1] :]
        ending, encoding = line_ending(before[-1]), self.module.encoding.removesuffix("-sig")
        new = [line.encode(encoding, "backslashreplace") + ending for line in body]
        for old_at, new_at, size in SequenceMatcher(None, self.body, tuple(body), autojunk=False).get_matching_blocks():
            new[new_at : new_at + size] = old[old_at : old_at + size]
        new = [line if line_ending(line) else line + ending for line in new]
        if new and not line_ending(old[-1]):
            new[-1] = new[-1].rstrip(b"\r\n")
        return b"".join([*before, *new, *after])

    @property
    def _body_start(self) -> int:
        """How many lines of the file come before the body."""
        first = self.node.body[0]
        if ast.get_docstring(self.node) is not None:
            return first.end_lineno or first.lineno
        return _first_line(first) - 1

    def _line(self, number: int) -> str:
        return self.module.lines(number - 1, number)[0]


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def line_ending(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]
