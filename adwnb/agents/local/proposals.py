"""What to ask the model for, and in which order. Each attempt starts from a fresh prompt, with no feedback.

A small model repeats itself when it is told that it was wrong. It also copies what it is shown, bug and all, so
some attempts hide the old code. All attempts at a function share two prompts, which the server has cached.
"""

import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix

from adwnb.agents.local.functions import Body, Function
from adwnb.agents.local.query import Query
from adwnb.agents.local.suspects import Lead
from adwnb.schema.text import clip

SYSTEM = "You are an expert Python programmer. You answer with code only."
MAX_SUSPECTS = 6
MAX_LINES = 10
# A loop keeps its variables, since the lines below it use them.
OPENING = re.compile(r"\s*(?:for .+? in\b|(?!(?:else|try|finally|pass|break|continue|def|import|from)\b)\w+)")


@dataclass(frozen=True)
class Proposal:
    """A query, and how its reply becomes a body: all of one, or the rest of the line with the index `line`."""

    function: Function
    query: Query
    line: int | None = None

    def __str__(self) -> str:
        function = self.function
        line = "" if self.line is None else f", line {function.body_line + self.line}"
        return f"{function} in {function.module.path}{line}"

    def body(self, reply: str) -> Body:
        if self.line is None:
            return self.function.body_from(reply)
        old, line = self.function.body, self.query.begin.rpartition("\n")[2] + reply.partition("\n")[0]
        return (*old[: self.line], line.rstrip(), *old[self.line + 1 :])


def proposals(lead: Lead, task: str) -> Iterator[Proposal | Function]:
    """Without end: each round is hotter than the last, and takes in one more suspect.

    A bare function is to be screened for slips. The model has its turn first, since it knows what the code is for.
    """
    report = describe(lead, task)
    for round_ in itertools.count():
        suspects = lead.suspects[: min(3 + round_, MAX_SUSPECTS)]
        heat = min(0.3 + 0.5 * round_, 1.1)
        for function in suspects:
            yield _rewrite(function, _repair_prompt(function, report), heat)
        yield from () if round_ else lead.suspects[:MAX_SUSPECTS]
        for function in suspects[: 2 + round_]:
            afresh = _afresh_prompt(function, report)
            # One changed line is the smaller fix, and the cheaper sample.
            yield from _lines(function, afresh, heat, skip=round_ * MAX_LINES)
            yield _rewrite(function, afresh, heat)


def describe(lead: Lead, task: str) -> str:
    parts = [clip(task.strip(), 600)]
    if lead.test:
        source = "\n".join(lead.test.module.lines(lead.test.span[0] - 1, lead.test.span[-1]))
        parts.append(f"This test fails:\n```python\n{clip(textwrap.dedent(source), 700)}\n```")
    if "[" in lead.failure.id:
        parts.append(f"The case is [{clip(lead.failure.id.partition('[')[2], 100)}.")
    error = lead.failure.message.strip().split("\n")[:2]
    return "\n\n".join([*parts, "Error: " + clip("\n".join(error), 300)])


def choice(function: Function, lead: Lead, task: str, shared: str, endings: list[str]) -> Query:
    """The function written afresh, from the `shared` start of its body on, as far as it takes to tell the endings."""
    sizes = [max(len(commonprefix([one, other])) for other in endings if other != one) for one in endings]  # noqa: RUF071
    choices = tuple(
        one[: size + 1] + one[size + 1 :].partition("\n")[0] for one, size in zip(endings, sizes, strict=True)
    )
    prompt = _afresh_prompt(function, describe(lead, task))
    return Query(SYSTEM, prompt, 0.0, max(map(len, choices)), f"```python\n{function.head}{shared}", choices=choices)


def _about(function: Function, report: str) -> str:
    return f"{report}\n\nAbout the code: {clip(text, 500)}" if (text := function.description) else report


def _repair_prompt(function: Function, report: str) -> str:
    code = f"```python\n{function.text}\n```"
    return f"{_about(function, report)}\n\nThe bug is in this function:\n{code}\n\nWrite the corrected function."


def _afresh_prompt(function: Function, report: str) -> str:
    return f"{_about(function, report)}\n\nWrite a correct version of `{function}`."


def _rewrite(function: Function, prompt: str, heat: float) -> Proposal:
    outside = (
        "\ndef ",
        "\nclass ",
        "\n#",
        "\nprint",
        "\nassert",
        "\n@",
        "\nif ",
        "\n    def " if function.owner else "",
    )
    tokens = 60 + sum(map(len, function.body)) // 2
    begin = f"```python\n{function.head}"
    return Proposal(function, Query(SYSTEM, prompt, heat, tokens, begin, stop=("```", *filter(None, outside))))


def _lines(function: Function, prompt: str, heat: float, skip: int) -> Iterator[Proposal]:
    """The model is given the code up to a line's opening, and ends that line. The lines below it stay."""
    starts = [(at, word[0]) for at, line in enumerate(function.body) if (word := OPENING.match(line))]
    for at, opening in itertools.islice(itertools.cycle(starts), skip, skip + min(len(starts), MAX_LINES)):
        begin = "\n".join(["```python", function.head, *function.body[:at], opening])
        yield Proposal(function, Query(SYSTEM, prompt, heat, 48, begin, stop=("\n", " # ")), line=at)
