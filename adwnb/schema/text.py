"""Other people's text, cut to size and kept as text, whatever screen it goes to."""

import re

from adwnb.schema.masking import mask

# Control characters but tab and newline; the marks that reverse the reading order; halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with secrets masked, and each character that a screen would obey spelt out as Python spells it."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], mask(text).replace("\r\n", "\n"))


def plain_form(text: str) -> str:
    """What a notebook stores beside an output's HTML."""
    shown = printable(text)
    return shown if len(shown) <= 50_000 else f"{shown[:50_000]}\n[... print it to see the rest ...]"


def one_line(text: str, limit: int = 100) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def title(text: str, width: int = 72) -> str:
    """The first line of `text`, cut to fit."""
    line = text.strip().partition("\n")[0].strip()
    return line if len(line) <= width else line[: width - 3].rstrip() + "..."


def clip(text: str, limit: int) -> str:
    """`text`, or its head and tail if it has more than `limit` characters."""
    if len(text) > limit:
        text = mask(text)  # half a secret would no longer be known for one
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit:,} characters left out ...]\n{text[-(limit // 2) :]}"


def code_block(text: str, language: str = "") -> str:
    """Markdown whose fence no text can close, and so pass for something else."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
