"""Replacing and removing files, whatever a command has made of them."""

import secrets
import shutil
import subprocess
from pathlib import Path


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


def replace_bytes(path: Path, data: bytes) -> None:
    """So that a reader, or a crash, finds all of it or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}")
    draft.write_bytes(data)
    draft.replace(path)
