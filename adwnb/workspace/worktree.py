"""A run's worktree: the folder where agents and people edit."""

import os
import shutil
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

    def show_commit(self, branch: str, commit: str) -> None:
        """Make `git status` and `git diff` in the worktree compare with `commit`, whose tree it holds."""
        git_dir = self._cleared_git_dir()
        sha256 = len(commit) == 64
        files = {
            "HEAD": f"ref: refs/heads/{branch}\n",
            f"refs/heads/{branch}": f"{commit}\n",
            "objects/info/alternates": f"{self.repository.git_dir / 'objects'}\n",
            "info/exclude": "".join(f"{pattern}\n" for pattern in self.ignored),
            "config": f"[core]\nrepositoryformatversion = {int(sha256)}\n"
            + ("[extensions]\nobjectformat = sha256\n" if sha256 else "")
            + "[user]\nname = adwnb\nemail = adwnb@localhost\n[commit]\ngpgsign = false\n",
        }
        for name, text in files.items():
            remove(git_dir / name)
            (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (git_dir / name).write_bytes(os.fsencode(text))
        shutil.copy2(self.index, git_dir / "index")
        if (self.repository.git_dir / "shallow").exists():
            shutil.copy(self.repository.git_dir / "shallow", git_dir)

    def _cleared_git_dir(self) -> Path:
        """Stashes and other branches stay. Links go, since a write through one would land outside the worktree."""
        git_dir = self.path / ".git"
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
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
