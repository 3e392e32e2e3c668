"""Carrying on with a fork's work."""

from pathlib import Path

from adwnb.engine.decorator import phase
from adwnb.engine.evidence import uphold_gates
from adwnb.engine.phase import Phase
from adwnb.engine.session import Session
from adwnb.journal.conversation import Conversation
from adwnb.journal.record import BUILDING
from adwnb.journal.runs import open_journal
from adwnb.schema.envelopes import Change
from adwnb.schema.errors import UsageError
from adwnb.schema.events import Remembered, Stored


@phase(kind="code", owner="adwnb", description="Take over the tree and the commits of a fork")
def adopt(ph: Phase, run_id: str, commit: str) -> Change:
    session = ph.run.session
    other = Session(session.repository, open_journal(session.folder.parent, run_id))
    _require_adoptable(session, other)
    tree = other.record.commit_trees[commit]
    ph.reset(tree, commit)
    ph.once("builder", lambda: _take_conversation(ph, other))
    session.trials.learn_from(other.trials)
    files = list(session.repository.changes(session.record.start.base_tree, tree))
    return Change(summary=f"Adopted the work of run {run_id}.", changed_files=files)


def _require_adoptable(session: Session, other: Session) -> None:
    if other.record.start.base_commit != session.record.start.base_commit:
        raise UsageError(
            f"Run {other.run_id} began at another commit than run {session.run_id}, so it cannot be adopted."
        )
    uphold_gates(other.record)


def _take_conversation(ph: Phase, other: Session) -> None:
    """So that a later fix goes to the builder who wrote this."""
    if (call := other.record.last_call(*BUILDING)) is None:
        return
    session, name = ph.run.session, f"agents/{ph.id}/{call.command}.jsonl"
    Conversation(session.folder, name).take_over(Conversation(other.folder, call.conversation))
    own = {"phase_id": ph.id, "conversation": name, "continues": None, "tree": other.record.start.base_tree}
    session.journal.append(call.model_copy(update=own))
    session.journal.append(Remembered(phase_id=ph.id, key=Path(name).stem, result=Stored()))
