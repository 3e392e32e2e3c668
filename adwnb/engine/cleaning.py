"""Removing what a finished run has left on this machine, short of any work that is nowhere else."""

from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from adwnb.engine import checkout
from adwnb.engine.session import Session
from adwnb.schema.errors import Failed
from adwnb.schema.state import ENDED
from adwnb.workspace.files import remove

_FORCE = "--force drops"


@dataclass
class Cleaned:
    run_id: str
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Each with its reason."""


def clean_run(session: Session, *, force: bool, journal: bool, named: bool) -> Cleaned:
    """`force` drops unmerged work and hand edits. If the run was `named` too, it may be an unfinished one."""
    done = Cleaned(session.run_id)
    try:
        with FileLock(session.folder / ".lock", timeout=0):
            session.journal.refresh()
            if reason := _unfinished(session, abandon=force and named) or ("" if force else _only_in_worktree(session)):
                done.kept.append(f"everything: {reason}")
                return done
            _remove_folder(done, "worktree", session.worktree.path)
            _remove_folder(done, "private folder", session.worktree.private)
            _remove_branch(session, done, force)
            _remove_refs(session, done, force)
            if journal and done.kept:
                done.kept.append("the journal, which explains that")
            elif journal:
                _remove_folder(done, "journal", session.folder)
    except Timeout:
        done.kept.append("everything: another process is working on it")
    return done


def _unfinished(session: Session, *, abandon: bool) -> str:
    status, run_id = session.record.standing[0], session.run_id
    if status == "waiting":
        return f"it waits for a decision (`adwnb reject {run_id}`, then `adwnb resume {run_id}`, ends it)"
    if status in ENDED or abandon:
        return ""
    return f"it is {status} and can be resumed (`adwnb clean {run_id} --force` drops it)"


def _only_in_worktree(session: Session) -> str:
    record, path = session.record, session.worktree.path
    if not path.exists():
        return ""
    try:
        edited = checkout.present_tree(session) != record.tree
    except Failed:  # a file too large to record
        edited = True
    if edited or (path / ".git" / "refs" / "stash").exists():
        return f"{path} has hand edits or a stash ({_FORCE} them)"
    branch = f"refs/heads/{record.start.branch_name}"
    on_branch = record.commit_trees[record.commit] == record.tree and branch in _refs_with(session, record.commit)
    if not (on_branch or _is_in_head(session, record.tree) or _is_merged(session, record.commit)):
        return f"its work is on no branch, only in {path} ({_FORCE} it)"
    return ""


def _remove_folder(done: Cleaned, what: str, path: Path) -> None:
    if path.exists():
        remove(path)
        done.removed.append(what)


def _remove_branch(session: Session, done: Cleaned, force: bool) -> None:
    repository, branch = session.repository, session.record.start.branch_name
    if not (tip := repository.resolve(f"refs/heads/{branch}")):
        return
    if repository.is_checked_out(branch):
        done.kept.append(f"the branch {branch}: you have it checked out")
    elif force or _is_merged(session, tip):
        repository.git("update-ref", "-d", f"refs/heads/{branch}", tip)
        done.removed.append(f"branch {branch}")
    else:
        done.kept.append(f"the branch {branch}: it is not merged ({_FORCE} it)")


def _remove_refs(session: Session, done: Cleaned, force: bool) -> None:
    """A ref goes with the branch if it holds a state of the agents' work that the run went on from."""
    git, steps = session.repository.git, session.record.steps.values()
    passed = {event.tree for step in steps for event in (step.start, step.end, step.stop) if event}
    needed = bool(done.kept) or any(step.is_hand_edit and step.superseded for step in steps)
    for line in git("for-each-ref", "--format=%(refname) %(tree)", f"refs/adwnb/{session.run_id}/").splitlines():
        ref, tree = line.split()
        if force or _is_in_head(session, tree) or (tree in passed and not needed):
            git("update-ref", "-d", ref)
            done.removed.append(ref)
        else:
            done.kept.append(f"{ref}: it holds work that was set aside ({_FORCE} it)")


def _is_merged(session: Session, commit: str) -> bool:
    """Whether a branch that is no run's has the commit, or HEAD has its changes, as after a squash."""
    merged = any(not ref.split("/", 2)[2].startswith("adwnb") for ref in _refs_with(session, commit))
    return merged or _is_in_head(session, commit)


def _refs_with(session: Session, commit: str) -> list[str]:
    listed = session.repository.git.maybe("for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads")
    return (listed or "").splitlines()


def _is_in_head(session: Session, tree: str) -> bool:
    repository = session.repository
    changed = repository.changes(session.record.start.head_commit, tree)
    return not changed.keys() & repository.changes(repository.head()[1], tree).keys()
