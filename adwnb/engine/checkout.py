"""Keeping the worktree and the branch where the journal says that they are.

The journal is always written first. A note of what the worktree was last set to then tells a hand edit from a
rewind that a crash cut short, or from a journal that went on elsewhere.
"""

import secrets

from adwnb.engine import portable
from adwnb.engine.session import Session
from adwnb.journal.files import replace_file
from adwnb.schema.errors import UsageError
from adwnb.schema.wording import short
from adwnb.workspace.files import remove
from adwnb.workspace.own_git import show_commit


def catch_up(session: Session) -> None:
    """Make the worktree, or bring it to the journal's tree if the journal has moved without it."""
    record, worktree = session.record, session.worktree
    worktree.release()
    noted = _noted(session)
    if noted == _note(session):
        return
    portable.unpack(session)
    if noted is None:
        _create(session)
    else:
        if (present := worktree.snapshot()) not in (noted[1], record.tree):
            ref = keep(session, present)
            session.notice(f"The worktree held edits that the journal does not know. They are in {ref}.", "warning")
        worktree.restore(record.tree)
    publish(session)


def publish(session: Session) -> None:
    """Follow an event that recorded the worktree's tree, or a commit."""
    record, noted = session.record, _noted(session)
    if noted == _note(session):
        return
    if noted is None or noted[2] != record.commit:
        move_branch(session)
        show_commit(session.worktree, record.start.branch_name, record.commit)
    portable.pack(session)
    replace_file(session.worktree.private / "synced", " ".join(_note(session)))


def move_branch(session: Session) -> None:
    record, repository, branch = session.record, session.repository, session.record.start.branch_name
    tip = repository.resolve(f"refs/heads/{branch}")
    if tip == record.commit:
        return
    if tip and tip not in record.commit_trees:
        raise UsageError(
            f"The branch {branch} has commits that run {session.run_id} did not make. Give them a branch of their own "
            f"(`git branch -m {branch} NEW`), and make edits for the run in {session.worktree.path}."
        )
    if tip and repository.is_checked_out(branch):
        raise UsageError(f"The run must move the branch {branch}, which you have checked out. Switch to another.")
    repository.set_ref(f"refs/heads/{branch}", record.commit)


def keep(session: Session, tree: str) -> str:
    """Put `tree` under a ref, safe from git's garbage collection, and return the ref."""
    record, commit = session.record, session.record.commit
    if tree != record.commit_trees[commit]:
        commit = session.repository.commit(tree, [commit], "Work in progress")
    ref = f"refs/adwnb/{session.run_id}/{short(commit)}"
    session.repository.set_ref(ref, commit)
    return ref


def present_tree(session: Session) -> str:
    """The worktree's tree, hand edits included, for a reader that does not hold the lock."""
    if _noted(session) != _note(session):
        return session.record.tree
    with session.worktree.borrowed() as folder:
        return folder.snapshot()


def _create(session: Session) -> None:
    worktree = session.worktree
    if (worktree.private / "synced").exists() and worktree.path.exists():
        # An earlier run had this id, and someone may have edited its files.
        worktree.path.rename(worktree.path.with_name(f"{session.run_id}.old-{secrets.token_hex(2)}"))
    for entry in worktree.private.glob("*"):
        if entry != session.bench.provisions.store.parent:  # so that `setup` need not run again
            remove(entry)
    remove(worktree.path)
    worktree.restore(session.record.tree)
    provide(session)


def provide(session: Session) -> None:
    """Run `setup` unless it has run, and give the worktree what it lacks beside the tree."""
    anew = session.bench.set_up(session.record.start.at.isoformat(), session.notice)
    session.bench.provisions.furnish(session.worktree, anew=anew)


def _note(session: Session) -> list[str]:
    return [session.record.start.at.isoformat(), session.record.tree, session.record.commit]


def _noted(session: Session) -> list[str] | None:
    """None unless there is a whole worktree, and it is this run's."""
    path = session.worktree.private / "synced"
    if not (path.exists() and session.worktree.path.is_dir()):
        return None
    noted = path.read_text(encoding="utf-8").split()
    return noted if noted[:1] == _note(session)[:1] else None
