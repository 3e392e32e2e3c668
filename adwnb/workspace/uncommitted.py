"""Bringing a checkout's uncommitted work into a run, without touching the checkout."""

from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.workspace.folder import LITTER, TreeFolder
from adwnb.workspace.repository import Repository


def commit_uncommitted(repository: Repository, head: str, head_tree: str) -> tuple[str, str]:
    """A commit on `head` with the checkout's files as they are, and its tree."""
    with TemporaryDirectory() as scratch:
        checkout = TreeFolder(repository, repository.root, Path(scratch, "index"))
        checkout.ignored = (*LITTER, ".env", ".env.*")
        checkout.limits_size = True
        checkout.git("read-tree", head_tree)
        tree = checkout.snapshot()
    return (head if tree == head_tree else repository.commit(tree, [head], "Uncommitted changes")), tree
