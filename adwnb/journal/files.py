"""Writing a file so that a reader, or a crash, finds all of it or none. Secrets are masked."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adwnb.schema.masking import mask


@contextmanager
def _draft(path: Path, text: str) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_text(mask(text), encoding="utf-8", errors="replace")
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, text: str) -> None:
    with _draft(path, text) as draft:
        draft.replace(path)


def create_file(path: Path, text: str) -> bool:
    """Write the file unless it is there, and say whether this call did."""
    with _draft(path, text) as draft:
        try:
            os.link(draft, path)
        except FileExistsError:
            return False
    return True
