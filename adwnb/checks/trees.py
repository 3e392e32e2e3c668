"""Trees that no agent made, for trying tests on."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.workspace.git import nul_separated
from adwnb.workspace.repository import Repository


def with_texts(repository: Repository, tree: str, texts: Mapping[str, str]) -> str:
    """`tree`, with new contents for some of its files."""
    if not texts:
        return tree
    with TemporaryDirectory() as scratch:
        git = repository.git.using(GIT_INDEX_FILE=Path(scratch, "index"))
        git("read-tree", tree)
        blobs = {path: git("hash-object", "-w", "--stdin", stdin=text.encode()) for path, text in texts.items()}
        # Executable, since a check may be a script.
        entries = [f"100755 {blob}\t{path}" for path, blob in blobs.items()]
        git("update-index", "-z", "--index-info", stdin=nul_separated(entries))
        return git("write-tree")
