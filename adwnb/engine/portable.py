"""The git bundle that lets a run's folder resume in another clone."""

import os

from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.schema.errors import UsageError
from adwnb.schema.wording import short

BUNDLE = "trees.bundle"


def pack(session: Session) -> None:
    """Bundle all that the run has added to its first commit, through one commit that holds the rest."""
    record, repository, head = session.record, session.repository, session.record.start.head_commit
    commits, trees = _objects(record)
    if commits == [head] and trees == [record.start.base_tree]:
        return
    # A tree that was never committed may have gone to git's garbage collection; nothing resumes from such a one.
    lost = repository.lacks([*commits, *trees])
    listed = "".join(f"040000 tree {tree}\t{tree}\n" for tree in trees if tree not in lost)
    parents = [commit for commit in commits if commit not in lost]
    holder = repository.commit(repository.git("mktree", stdin=listed.encode()), parents, f"All of run {session.run_id}")
    ref, draft = f"refs/adwnb-bundle/{session.run_id}", session.folder / f".{os.getpid()}.bundle"
    repository.set_ref(ref, holder)
    try:
        repository.git(
            "bundle", "create", "--quiet", str(draft), ref, f"--glob=refs/adwnb/{session.run_id}", f"^{head}"
        )
        draft.replace(session.folder / BUNDLE)
    finally:
        draft.unlink(missing_ok=True)
        # Deleting it through git would take a lock that all runs share, and that a kill would leave behind.
        (repository.git_dir / ref).unlink(missing_ok=True)


def unpack(session: Session) -> None:
    """Give this clone whatever the run needs and it lacks."""
    record, repository, bundle = session.record, session.repository, session.folder / BUNDLE
    head, needed = record.start.head_commit, [record.start.base_commit, record.commit, record.tree]
    if not repository.lacks(needed + [step.start.tree for step in record.live]):
        return
    if repository.lacks([head]):  # a shallow clone, after the branch has moved on
        repository.git.maybe("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", head)
    if bundle.exists() and not repository.lacks([head]):
        for line in repository.git("bundle", "unbundle", str(bundle)).splitlines():
            commit, ref = line.split()
            if ref.startswith(f"refs/adwnb/{session.run_id}/"):
                repository.set_ref(ref, commit)
    if repository.lacks([head]):
        raise UsageError(f"Run {session.run_id} began at {short(head)}, which this clone lacks. Fetch that commit.")
    if repository.lacks(needed):
        raise UsageError(
            f"The work of run {session.run_id} is neither in this clone nor in {bundle}. Copy the whole folder."
        )


def _objects(record: Record) -> tuple[list[str], list[str]]:
    trees = {record.tree, *record.commit_trees.values()}
    for step in record.steps.values():
        trees |= {step.start.tree, *(call.tree for call in step.calls.values())}
        trees |= {event.tree for event in (step.end, step.stop) if event}
    return list(record.commit_trees), sorted(trees)
