"""Where a dry run ends."""

from adwnb.engine.session import Session
from adwnb.journal.conversation import Conversation
from adwnb.schema.errors import Rejected
from adwnb.schema.events import CallStarted
from adwnb.schema.wording import listing

NOTHING_ACCEPTED = "This was a dry run, so nothing is changed or accepted."


def end_dry_run(session: Session, call: CallStarted, conversation: Conversation) -> None:
    """Stop at the first answer of an agent that may write: gates, checks and review have nothing to judge."""
    if not session.record.start.dry_run or call.read_only:
        return
    skipped = list((conversation.recall("skipped") or {}).values())
    # A backend without tools has written by itself.
    if (tree := session.worktree.snapshot()) != call.tree:
        session.notice(f"Dry run: would change\n{session.repository.diff(call.tree, tree)}")
        skipped += [f"edit {path}" for path in session.repository.changes(call.tree, tree)]
        session.worktree.restore(call.tree)
    raise Rejected(f"{NOTHING_ACCEPTED} /{call.command} would have done: {listing(skipped, 20) or 'nothing'}.")
