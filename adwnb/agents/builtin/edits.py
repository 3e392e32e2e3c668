"""Applying a model's text to a file's bytes, so that line ends, a BOM and all that it did not mean to change stay."""

import re
from codecs import BOM_UTF8
from difflib import SequenceMatcher, get_close_matches

from adwnb.agents.builtin.tools import ToolError

_LINE_END = rb"(?:\r\n|(?<!\r)\n)"
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


def replace(data: bytes, old: str, new: str, everywhere: bool = False) -> bytes:
    if old == new:
        raise ToolError("`old` and `new` are the same, so there is nothing to change.")
    if not (old + new).isascii() and data.decode(errors="replace").encode() != data:
        raise ToolError("This file is not UTF-8. Keep `old` and `new` to ASCII text, or edit it with a script.")
    pattern = _LINE_END.join(re.escape(line) for line in old.replace("\r\n", "\n").encode().split(b"\n"))
    starts = [match.start() for match in re.finditer(b"(?=%b)" % pattern, data)]
    if not starts:
        raise ToolError(f"`old` matches nowhere, so nothing was written. {_nearest(data, old)}")
    if len(starts) > 1 and not everywhere:
        lines = ", ".join(str(data.count(b"\n", 0, start) + 1) for start in starts[:10])
        raise ToolError(
            f"`old` matches {len(starts)} places (lines {lines}), so nothing was written. "
            "Add the lines around the one that you mean, or set replace_all."
        )
    return re.sub(pattern, lambda match: _with_line_ends(match, new.replace("\r\n", "\n").encode()), data)


def rewrite(data: bytes, content: str) -> bytes:
    """A whole new text, with the BOM and CRLF of the file that it replaces, which a model is never shown."""
    new = content.encode()
    if b"\r" not in new and data.count(b"\r\n") * 2 > data.count(b"\n"):
        new = new.replace(b"\n", b"\r\n")
    return BOM_UTF8 + new.removeprefix(BOM_UTF8) if data.startswith(BOM_UTF8) else new


def _with_line_ends(match: re.Match[bytes], new: bytes) -> bytes:
    """`new`, where a line that stays keeps its end and any other takes the end of the line in whose place it is."""
    data = match.string
    if b"\r" not in data:
        return new
    before, after = _LINE.findall(match[0]), _LINE.findall(new)
    plain = [line.replace(b"\r\n", b"\n") for line in before]
    result = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, plain, after, autojunk=False).get_opcodes():
        for offset, line in enumerate(after[new_start:new_end]):
            counterpart = max(min(start + offset, end - 1), 0)
            result.append(line.replace(b"\n", _line_end(data, match.start() + sum(map(len, before[:counterpart])))))
    return b"".join(result)


def _line_end(data: bytes, position: int) -> bytes:
    """The end of the line at `position`, or of the one before if it has none."""
    end = data.find(b"\n", position)
    end = data.rfind(b"\n") if end < 0 else end
    return b"\r\n" if end > 0 and data[end - 1 : end] == b"\r" else b"\n"


def _nearest(data: bytes, old: str) -> str:
    lines = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").split("\n")[:20_000]
    wanted = [line.strip()[:200] for line in old.split("\n")]
    anchor = max(wanted, key=len)
    present = [line.strip()[:200] for line in lines]
    if not (near := get_close_matches(anchor, set(present), n=1)):
        return "Read the file, and copy the text exactly."
    first = max(present.index(near[0]) - wanted.index(anchor), 0)
    passage = "\n".join(lines[first : first + len(wanted)])[:2000]
    return f"Copy the text exactly, with its indentation. The nearest is at line {first + 1}:\n{passage}"
