"""The constants that suspect functions use, and asking the model what one should be."""

import ast
from dataclasses import dataclass

from adwnb.agents.local.functions import Module
from adwnb.agents.local.proposals import SYSTEM, describe
from adwnb.agents.local.query import Query
from adwnb.agents.local.suspects import Lead
from adwnb.schema.text import clip
from adwnb.workspace.python_source import parse

MAX_CONSTANTS = 3
_LINES_SHOWN = 6


@dataclass(frozen=True)
class Constant:
    """A number or a text that one line at a module's top level gives a name."""

    module: Module
    name: str
    value: ast.Constant

    def __str__(self) -> str:
        return self.name

    def query(self, lead: Lead, task: str) -> Query:
        """The old value is not shown, since the model would copy it."""
        *above, line = self.module.lines(max(self.value.lineno - _LINES_SHOWN, 0), self.value.lineno)
        begin = "\n".join(["```python", *above, line.encode()[: self.value.col_offset].decode().rstrip()])
        code = f"```python\n{clip(lead.suspects[0].text, 900)}\n```"
        prompt = f"{describe(lead, task)}\n\nIt runs this code:\n{code}\n\nWrite the module's constants."
        return Query(SYSTEM, prompt, 0.0, 24, begin, stop=("\n", " # "))

    def spliced(self, reply: str) -> bytes | None:
        """The file with the reply as the value, if that is another value of the same sort."""
        match parse(text := reply.strip()):
            case ast.Module([ast.Expr(ast.Constant(new))]) if new != self.value.value and _alike(new, self.value.value):
                lines, encoding = self.module.source.splitlines(keepends=True), self.module.encoding
                encoding = encoding if self.value.lineno == 1 else encoding.removesuffix("-sig")
                line = lines[self.value.lineno - 1].decode(encoding).encode()
                changed = line[: self.value.col_offset] + text.encode() + line[self.value.end_col_offset :]
                lines[self.value.lineno - 1] = changed.decode().encode(encoding, "backslashreplace")
                return b"".join(lines)
        return None


def constants(lead: Lead) -> list[Constant]:
    """Those of the likeliest functions first."""
    found: dict[Constant, None] = {}
    for function in lead.suspects:
        used = {node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)}
        for node in function.module.tree.body:
            match node:
                case ast.Assign([ast.Name(name)], ast.Constant(int() | float() | str()) as value) | ast.AnnAssign(
                    ast.Name(name), _, ast.Constant(int() | float() | str()) as value
                ) if name in used and node.lineno == node.end_lineno:
                    found[Constant(function.module, name, value)] = None
    return list(found)[:MAX_CONSTANTS]


def _alike(one: object, other: object) -> bool:
    return type(one) is type(other) or {type(one), type(other)} == {int, float}
