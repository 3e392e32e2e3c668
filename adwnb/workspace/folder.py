"""A folder whose content is a git tree: read into one, or set from one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.schema.errors import Failed
from adwnb.workspace.files import replace_bytes
from adwnb.workspace.git import Git, nul_separated
from adwnb.workspace.repository import Repository

LARGEST_NEW_FILE = 100 * 2**20  # the most that GitHub takes
LENT = ".adwnb-artifacts"
"""Where an agent finds the checks' artifacts while it works."""

# What tools leave behind, which is no change even in a repository with no .gitignore.
LITTER = (
    "__pycache__/",
    "*.py[co]",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".ipynb_checkpoints/",
    "*.egg-info/",
    ".coverage",
    ".DS_Store",
    "node_modules",
    "/.venv",
    f"/{LENT}",
    "/.tox/",
    "/target/debug/",
    "/target/.rustc_info.json",
    "/target/CACHEDIR.TAG",
)


class TreeFolder:
    """The index is adwnb's own and lies outside the folder, so nothing done inside can hide a change from it."""

    def __init__(self, repository: Repository, path: Path, index: Path) -> None:
        self.repository = repository
        self.path = path
        self.index = index
        self.ignored: tuple[str, ...] = LITTER
        self.limits_size = False
        self._provided = index.with_name(f"{index.name}.provided")
        self._known: tuple[tuple[int, int], str] | None = None

    @cached_property
    def git(self) -> Git:
        return self.repository.git.using(cwd=self.path, GIT_WORK_TREE=self.path, GIT_INDEX_FILE=self.index)

    def provided_patterns(self) -> list[str]:
        """What adwnb has put beside the tree, which is no change."""
        return os.fsdecode(self._provided.read_bytes()).splitlines() if self._provided.exists() else []

    def note_provided(self, patterns: list[str]) -> None:
        if patterns != self.provided_patterns():
            replace_bytes(self._provided, os.fsencode("\n".join(patterns)))

    def snapshot(self) -> str:
        """The tree of what is in the folder now."""
        excludes = [f"--exclude={pattern}" for pattern in (*self.ignored, *self.provided_patterns())]
        began = self._file_time()
        listed = self.git.fields("ls-files", "--modified", "--others", "--exclude-standard", *excludes)
        # Not `git add`, which would run git inside any repository nested in the folder, with that one's settings.
        if changed := [path for path in listed if not path.endswith("/")]:
            self._stage(changed)
        tree = self._known[1] if self._known and self._known[0] == self._index_stamp() else self.git("write-tree")
        if not changed:
            # git reads in full each file that is no older than the index, which after a checkout is all of them.
            # They have just been found unchanged, and any later edit has a later time.
            os.utime(self.index, ns=(began, began))
        self._known = self._index_stamp(), tree
        return tree

    def restore(self, tree: str) -> None:
        """Make the folder `tree`. Ignored files stay."""
        if self.index.exists() and self.path.exists():
            self.snapshot()
        self.reset(tree)

    def reset(self, tree: str) -> None:
        """The same for a folder that has no untracked file to remove, which spares a look at it."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.index.parent.mkdir(parents=True, exist_ok=True)
        self.git("read-tree", "--reset", "-u", tree)

    def release(self) -> None:
        """Remove the lock of a git that was killed. Only the holder of the run's lock may."""
        self.index.with_name(f"{self.index.name}.lock").unlink(missing_ok=True)

    @contextmanager
    def borrowed(self) -> "Iterator[TreeFolder]":
        """The same folder with a copy of the index, for a look at it without the run's lock."""
        with TemporaryDirectory() as scratch:
            copy = TreeFolder(self.repository, self.path, Path(shutil.copy2(self.index, scratch)))
            copy.ignored, copy.limits_size = (*self.ignored, *self.provided_patterns()), self.limits_size
            yield copy

    def _stage(self, paths: list[str]) -> None:
        # A path that is now a folder, or lies beyond a link, has to leave the index before its successor enters.
        real = {folder for folder in {path.rpartition("/")[0] for path in paths} if not self._is_beyond_link(folder)}
        gone = [path for path in paths if not (path.rpartition("/")[0] in real and self._is_file(path))]
        present = sorted(set(paths) - set(gone))
        if self.limits_size:
            self._refuse_large(present)
        for options, batch in ((["--force-remove"], gone), (["--add", "--replace", "--remove"], present)):
            if batch:
                self.git("update-index", *options, "-z", "--stdin", stdin=nul_separated(batch))

    def _refuse_large(self, paths: list[str]) -> None:
        """Once hashed, a file would stay in the user's repository."""
        for path in paths:
            size = (self.path / path).lstat().st_size
            if size > LARGEST_NEW_FILE and not self.git.fields("ls-files", "--", f":(literal){path}"):
                raise Failed(
                    f"{self.path / path} has {size:,} bytes, over the limit of {LARGEST_NEW_FILE >> 20} MiB for a new "
                    "file. Delete it or add it to the .gitignore there, then go on."
                )

    def _is_file(self, path: str) -> bool:
        place = self.path / path
        return place.is_symlink() or place.is_file()

    def _is_beyond_link(self, folder: str) -> bool:
        return (self.path / folder).resolve() != self.path.resolve() / folder

    def _file_time(self) -> int:
        """Now, by the clock that the files go by."""
        clock = self.index.with_name(f"{self.index.name}.clock")
        clock.touch()
        return clock.stat().st_mtime_ns

    def _index_stamp(self) -> tuple[int, int]:
        status = self.index.stat()
        return status.st_ino, status.st_mtime_ns
