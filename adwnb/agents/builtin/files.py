"""A file that a model names, confined to the worktree."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adwnb.agents.builtin.tools import ToolError

LARGEST_FILE = 10_000_000
# Always the same name, so that finishing an interrupted write clears away what it left.
_DRAFT = ".adwnb-draft"


class WorktreeFile:
    def __init__(self, worktree: Path, name: str) -> None:
        if not name or "\0" in name or Path(name).is_absolute() or ".." in Path(name).parts:
            raise ToolError(f"{name!r} is refused. Give a path relative to the repository's root, with no `..`.")
        root = worktree.resolve()
        self._name = name
        self._path = Path(os.path.realpath(root / name))
        if not self._path.is_relative_to(root):
            raise ToolError(f"{name} is refused: a link leads out of the repository.")
        if ".git" in (part.lower() for part in self._path.relative_to(root).parts):
            raise ToolError(f"{name} is refused: it is git's own data.")

    def read(self, missing_ok: bool = False) -> bytes:
        with self._explained():
            if missing_ok and not os.path.lexists(self._path):
                return b""
            status = self._path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise ToolError(f"{self._name} is {'a folder' if self._path.is_dir() else 'not a regular file'}.")
            if status.st_size > LARGEST_FILE:
                raise ToolError(f"{self._name} is too large ({status.st_size:,} bytes). Use grep, head or sed.")
            return self._path.read_bytes()

    def text(self) -> str:
        data = self.read()
        if b"\0" in data:
            raise ToolError(f"{self._name} is a binary file ({len(data):,} bytes).")
        return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def write(self, data: bytes) -> None:
        """All or nothing, keeping the file's mode."""
        draft = self._path.with_name(_DRAFT)
        with self._explained():
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)
            try:
                with draft.open("xb") as file:
                    file.write(data)
                if self._path.exists():
                    shutil.copymode(self._path, draft)
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):  # not the model's to mend
                raise
            raise ToolError(f"{self._name}: {error.strerror}.") from None
