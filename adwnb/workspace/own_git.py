"""The small repository that each copy of the project has, for the git of agents, checks and people."""

import os
import shutil
from functools import partial
from pathlib import Path

from adwnb.workspace.files import remove
from adwnb.workspace.folder import TreeFolder

# Whatever could make a person's git run an agent's program, or look at another repository.
_RESET_ENTRIES = ("hooks", "commondir", "config.worktree", "index.lock", "config", "HEAD", "index", "shallow")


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
