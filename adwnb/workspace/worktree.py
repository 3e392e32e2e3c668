"""A run's worktree: the folder where agents and people edit."""

from collections.abc import Iterator
from contextlib import contextmanager

from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.places import private_path, worktree_path
from adwnb.workspace.repository import Repository


class Worktree(TreeFolder):
    """Its `.git` is a small repository of its own that borrows the user's objects.

    So an agent can commit, stash or branch as it likes without reaching the user's repository, and adwnb never
    reads that `.git`: it takes the files as they are.
    """

    def __init__(self, repository: Repository, run_id: str) -> None:
        self.private = private_path(repository.root, run_id)
        super().__init__(repository, worktree_path(repository.root, run_id), self.private / "index")
        self.limits_size = True
        self._undisturbed = False
        self._seen: str | None = None

    @contextmanager
    def undisturbed(self, so: bool = True) -> Iterator[None]:
        """Say whether only adwnb's own code runs in this block. If so, one look at the files serves for all of it.

        An edit that a person makes meanwhile is then found when the next phase begins, and counts as theirs.
        """
        outer, self._undisturbed = self._undisturbed, so
        self._seen = self._seen if so else None
        try:
            yield
        finally:
            self._undisturbed = outer
            self._seen = self._seen if outer else None

    def snapshot(self) -> str:
        tree = self._seen or super().snapshot()
        self._seen = tree if self._undisturbed else None
        return tree

    def look_again(self) -> str:
        """The present tree, for one who is about to overwrite it or answer for it, and has let time pass."""
        self._seen = None
        return self.snapshot()

    def restore(self, tree: str) -> None:
        with self.undisturbed(False):
            super().restore(tree)
