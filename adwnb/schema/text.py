"""Keeping other people's text as text, whatever screen it goes to."""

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


def duration(seconds: float) -> str:
    if seconds < 1:
        return "<1 s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"
