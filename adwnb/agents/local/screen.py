"""Finding, among all the slips that a function may hold, the one whose undoing passes its tests."""

import json
import re
import shlex
from collections.abc import Iterator
from os.path import commonprefix
from pathlib import Path

from adwnb.agents.backend import Host
from adwnb.agents.local.edits import meaning
from adwnb.agents.local.functions import Body, Function
from adwnb.agents.local.proposals import choice
from adwnb.agents.local.query import Sample
from adwnb.agents.local.slips import Slips
from adwnb.agents.local.suspects import Lead

SECONDS = 12
_LONGEST_ORDER = 80_000  # a command is one argument, of at most 128 KiB
_MOST_CHOICES = 16
_PROGRAM = Path(__file__).with_name("screen_program.py")


def passing_edits(host: Host, lead: Lead, function: Function, failing: list[str]) -> list[Body]:
    """Those that mend each failing test that reaches the function, and break none in that file. Shortest first.

    Nothing less will do, since among hundreds of blind edits some mend a single test by chance.
    """
    slips, file = Slips(function), lead.failure.id.partition("::")[0]
    edits = slips.edits()
    while len(json.dumps(edits)) > _LONGEST_ORDER:
        del edits[len(edits) * 3 // 4 :]
    order = {
        "path": function.module.path,
        "name": function.node.name,
        "line": function.first_line,
        "body_line": function.body_line,
        "tests": file,
        "wanted": lead.failing_through[function],
        "failing": [name for name in failing if name.startswith(f"{file}::")],
        "edits": edits,
        "seconds": SECONDS,
    }
    command = shlex.join(["python", "-c", _PROGRAM.read_text(encoding="utf-8"), json.dumps(order)])
    output = host.check(command=command, seconds=2 * SECONDS).commands[0].output
    bodies = [slips.body(edits[int(number)]) for number in re.findall(r"^edit (\d+) passes$", output, re.MULTILINE)]
    plain = {meaning(body): body for body in bodies if _idle_terms(body) <= _idle_terms(function.body)}
    return sorted(plain.values(), key=lambda body: sum(map(len, body)))


def _idle_terms(body: Body) -> int:
    """An edit that makes a term idle has a neater twin that removes it."""
    return len(re.findall(r"[-+] ?0\b|\b0 \+|\b1 \*|[*/] 1\b|[-+] 1 [-+] 1\b", "\n".join(body)))


def preferred(bodies: list[Body], lead: Lead, function: Function, task: str, sample: Sample) -> Iterator[Body]:
    """Those that the model would sooner write than the code as it is, the likeliest first.

    A few tests let nonsense pass too. So the model writes the function, with no other choice than these and the old.
    """
    texts = {"\n".join(["", *body, "```"]): body for body in [function.body, *bodies[:_MOST_CHOICES]]}
    while len(texts) > 1:
        shared = commonprefix(list(texts)).rpartition("\n")[0]  # noqa: RUF071
        query = choice(function, lead, task, shared, [text.removeprefix(shared) for text in texts])
        reply = shared + sample(query, f"choice among {len(texts)}: {function.text}")
        body = texts.pop(next((text for text in texts if text.startswith(reply)), next(iter(texts))))
        if body == function.body:
            return
        yield body
