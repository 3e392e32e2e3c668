"""What a run says on its issue, and the commands that people answer with."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from adwnb.github.client import Comment
from adwnb.github.markdown import as_text, fenced
from adwnb.schema.approvals import Choice, Request
from adwnb.schema.state import State
from adwnb.schema.text import one_line, printable
from adwnb.schema.wording import listing, money, short

PROGRESS_KEY = "progress"
REQUEST_KEY = "request-"
# Only at the very start, where it cannot be quoted or in a block of code.
_COMMAND = re.compile(r"(?:[ \t]*\r?\n)* {0,3}/adwnb[ \t]+(approve|revise|reject)(?::?\s+(.*))?", re.DOTALL | re.I)
_LONGEST_SHOWN = 50_000


def progress_text(state: State) -> str:
    facts = {"Phase": as_text(state.phase or ""), "Cost": as_text(money(state.cost_usd))}
    facts["Pull request"] = state.pull_request_url or ""
    reason = as_text(one_line(state.reason, 1000)) if state.status != "waiting" else ""
    listed = "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    return "\n\n".join(filter(None, [f"**adwnb** run `{state.run_id}`: **{state.status}**", reason, listed]))


def request_text(request: Request) -> str:
    """The text is fenced, since rendered Markdown could hide part of what is approved."""
    shown = printable(request.diff or request.text)
    kept = shown.encode()[:_LONGEST_SHOWN].decode(errors="ignore")
    parts = [f"**adwnb** run `{request.run_id}` waits for a decision.", as_text(one_line(request.prompt, 1000))]
    if shown:
        parts.append(fenced(kept, "diff" if request.diff else "markdown"))
    if kept != shown:
        command = "diff" if request.diff else "status"
        parts.append(f"**This is cut short.** `adwnb {command} {request.run_id}` shows all that you would approve.")
    if request.tree:
        notes = [item.note + (" (stale)" if item in request.stale else "") for item in request.evidence]
        parts.append("\n- ".join([f"Tree `{short(request.tree)}`", *(as_text(one_line(note, 300)) for note in notes)]))
    if request.failing:
        parts.append(f"These tests fail already, and count as part of the task: {as_text(listing(request.failing))}")
    parts.append(
        "With write access, begin a new comment with `/adwnb approve`, `/adwnb revise NOTE` or `/adwnb reject NOTE`."
    )
    return "\n\n".join(parts)


def answers(comments: Sequence[Comment], key: str) -> Iterator[tuple[Comment, Choice, str]]:
    """The commands on the request that was posted under `key`, oldest first, whoever wrote them.

    A comment answers only the last request above it, so none decides twice. An edited one answers nothing, since
    what it said before is unknown.
    """
    current = None
    for comment in sorted(comments, key=lambda comment: comment.id):
        current = comment.key if comment.key.startswith(REQUEST_KEY) else current
        if current != key or comment.is_ours or comment.updated_at != comment.created_at:
            continue
        if command := _COMMAND.fullmatch(comment.body):
            choice, note = cast(Choice, command[1].lower()), (command[2] or "").strip()
            if note or choice != "revise":
                yield comment, choice, note
