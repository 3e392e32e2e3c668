"""Keeping other people's text as text in what is posted on GitHub."""

import re

from adwnb.schema.masking import mask
from adwnb.schema.text import code_block, printable

LONGEST_BODY = 65_536
_CUT = "\n\n(The rest is cut: it is over GitHub's limit.)"
_JOINER = "\u2060"
# GitHub finds mentions, references and links after it has read the escapes, so only an unseen character stops them.
_LINKING = re.compile(r"[@#](?=\w)|\bGH-(?=\d)|:(?=//|[a-z0-9_+-]+:)|\bwww(?=\.)|^[ \t]*(?=/)", re.I | re.M)
_MARKUP = re.compile(r"[\\`*_\[\]~|#]|^[-+=]|(?<=\d)[.)](?=\s)", re.M)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "<span>$</span>"})
_FENCE = re.compile(r"^(`{3,})([^`\n]*)$", re.M)
_CLOSING = re.compile(
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?=[\w./-]*#\d|GH-\d|https?://\S+/issues/\d)", re.I
)


def closing_nothing(message: str) -> str:
    """For a commit message: only the pull request says which issue a merge closes."""
    return _CLOSING.sub(r"\1 issue ", message)


def unlinked(text: str) -> str:
    """For a title, which is not Markdown: it mentions nobody, closes nothing and commands no bot."""
    return _LINKING.sub(lambda match: match[0] + _JOINER, printable(text))


def as_text(text: str) -> str:
    """Markdown that shows `text` as it is, less its indentation."""
    flush = re.sub(r"^[ \t]+", "", printable(text), flags=re.M)
    return _MARKUP.sub(r"\\\g<0>", unlinked(flush)).translate(_ENTITIES)


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can end. Bots read the source, so no line of it begins with a command."""
    text = re.sub(r"^(?=/[a-z][\w-]*(?:\s|$))", _JOINER, printable(text).rstrip("\n"), flags=re.M)
    return code_block(text, language)


def fit(body: str, limit: int = LONGEST_BODY) -> str:
    """`body` with secrets masked, cut to `limit` bytes, and with a code block that the cut leaves open closed."""
    data = mask(body).encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    room = limit - len(_CUT)
    kept = data[:room].decode(errors="ignore")
    if fence := _open_fence(kept):
        kept = data[: max(room - len(fence) - 1, 0)].decode(errors="ignore")
        kept += f"\n{fence}" if _open_fence(kept) == fence else ""
    return kept + _CUT


def _open_fence(text: str) -> str:
    opened = ""
    for fence, rest in _FENCE.findall(text):
        if not opened:
            opened = fence
        elif len(fence) >= len(opened) and not rest.strip():
            opened = ""
    return opened
