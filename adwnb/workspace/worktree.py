"""A run's worktree: the folder where agents and people edit."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.places import private_path, worktree_path
from adwnb.workspace.repository import Repository

# Whatever could make a person's git run an agent's program, or look at another repository.
_RESET_ENTRIES = ("hooks", "commondir", "config.worktree", "index.lock", "config", "HEAD", "index", "shallow")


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


def show_commit(folder: TreeFolder, branch: str, commit: str) -> None:
    """Make `git status` and `git diff` in the folder compare with `commit`."""
    git_dir = _cleared_git_dir(folder)
    sha256 = len(commit) == 64
    tags = partial(folder.repository.git, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    files = {
        "HEAD": f"ref: refs/heads/{branch}\n",
        f"refs/heads/{branch}": f"{commit}\n",
        "objects/info/alternates": f"{folder.repository.git_dir / 'objects'}\n",
        "info/exclude": "".join(f"{pattern}\n" for pattern in (*folder.ignored, *folder.provided_patterns())),
        "config": f"[core]\nrepositoryformatversion = {int(sha256)}\n"
        + ("[extensions]\nobjectformat = sha256\n" if sha256 else "")
        + "[user]\nname = adwnb\nemail = adwnb@localhost\n[commit]\ngpgsign = false\n",
    }
    if not (git_dir / "packed-refs").exists():  # for `git describe`
        files["packed-refs"] = "".join(f"{tag}\n" for tag in tags().splitlines())
    for name, text in files.items():
        remove(git_dir / name)
        (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (git_dir / name).write_bytes(os.fsencode(text))
    shutil.copy2(folder.index, git_dir / "index")
    if (folder.repository.git_dir / "shallow").exists():
        shutil.copy(folder.repository.git_dir / "shallow", git_dir)


def _cleared_git_dir(folder: TreeFolder) -> Path:
    """Stashes and other branches stay. Links go, since a write through one would land outside the folder."""
    git_dir = folder.path / ".git"
    if git_dir.is_symlink() or git_dir.is_file():
        git_dir.unlink()
    for link in [path for path in git_dir.rglob("*") if path.is_symlink()]:
        link.unlink(missing_ok=True)
    for name in _RESET_ENTRIES:
        remove(git_dir / name)
    return git_dir


def remove(path: Path) -> None:
    """Delete a file, link or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        try:
            shutil.rmtree(path)
        except PermissionError:  # Go, for one, makes its folders read-only
            subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True)
            shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
