"""What a project needs beside its tree: node_modules, submodules, generated files and what `setup` made.

Each copy of the project gets its own copy of them, from the checkout or from a store that no command can write.
"""

import json
import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from adwnb.schema.config import Config
from adwnb.schema.errors import Failed
from adwnb.schema.names import digest
from adwnb.workspace.files import remove, replace_bytes
from adwnb.workspace.folder import LITTER, TreeFolder
from adwnb.workspace.git import Git
from adwnb.workspace.manifests import drop_caches
from adwnb.workspace.worktree import Worktree

VENVS = (".venv", "venv")
_GENERATED = (
    "node_modules",
    "*.egg-info",
    "_version.py",
    "version.py",
    "__version__.py",
    "*_pb2*.py",
    "*.so",
    "*.dylib",
)
_COPY = ("cp", "-a", "--reflink=auto") if sys.platform == "linux" else ("cp", "-a")


class Provisions:
    def __init__(self, worktree: Worktree, commit: str, config: Config) -> None:
        self._repository, self._commit, self._config = worktree.repository, commit, config
        self.store = worktree.private / "provisions" / "files"
        self._stored = self.store.with_name("stored.json")

    def sources(self) -> dict[str, Path]:
        """By path in the project. The checkout is looked at anew, as a person may have installed something since."""
        root = self._repository.root
        venvs = {name: root / name for name in VENVS if (root / name / "bin" / "python").exists()}
        return venvs | self.in_checkout() | {name: self.store / name for name in self._read()["names"]}

    def in_checkout(self) -> dict[str, Path]:
        root, options = self._repository.root, [f"--exclude={pattern}" for pattern in LITTER]
        ignored = Git(root).fields("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", *options)
        paths = [Path(name) for name in ignored if any(fnmatchcase(Path(name).name, glob) for glob in _GENERATED)]
        named = [path.relative_to(root) for glob in self._config.provide for path in root.glob(glob)]
        if not paths + named:
            return {}
        files = set(self._repository.files(self._commit))  # as text, since a Path for each would take seconds
        holders = map(Path, {name.rpartition("/")[0] for name in files})
        folders = {folder for holder in holders for folder in (holder, *holder.parents)}
        wanted = {path for path in paths if path.parent in folders} | set(named)
        untracked = [path for path in sorted(wanted - folders) if str(path) not in files]
        return {str(path): root / path for path in untracked if path.parts[0] != ".git"}

    def are_stored(self, stamp: str) -> bool:
        return bool(self._read()["stamp"] == [stamp])

    def begin_store(self) -> list[str]:
        """Empty the store and put the submodules in. Returns those that the checkout does not have."""
        remove(self.store.parent)
        self.store.mkdir(parents=True)
        return self._export_submodules(self._repository.root, self._commit, self.store)

    def submodules(self) -> dict[str, Path]:
        return {
            name: self.store / name
            for name in _gitlinks(self._repository.root, self._commit)
            if (self.store / name).exists()
        }

    def end_store(self, stamp: str, made: dict[str, Path]) -> None:
        for name, source in made.items():
            self.copy(source, self.store, name)
        stored = {"stamp": [stamp], "names": sorted({*made, *self.submodules()})}
        replace_bytes(self._stored, json.dumps(stored).encode())

    def furnish(self, folder: TreeFolder, *, anew: bool = False) -> None:
        """Give `folder` what it lacks. It is told first that these are no change."""
        sources = self.sources()
        folder.note_provided(sorted({*folder.provided_patterns(), *map(pattern_of, sources)}))
        for name, source in sources.items():
            place = folder.path / name
            if anew or not os.path.lexists(place) or (place.is_dir() and not any(place.iterdir())):
                self.copy(source, folder.path, name)

    def copy(self, source: Path, folder: Path, name: str) -> None:
        place, draft = folder / name, self.store.with_name("draft")
        # The tree is an agent's, and may have a link or a file where a folder was.
        if any((folder / step).is_symlink() or (folder / step).is_file() for step in Path(name).parents):
            return
        remove(draft)
        draft.parent.mkdir(parents=True, exist_ok=True)
        if self.is_linked(source):
            draft.symlink_to(source)
        else:
            real = source if source.is_relative_to(self.store.parent.parent) else source.resolve()
            if (done := subprocess.run([*_COPY, real, draft], capture_output=True, errors="replace")).returncode:
                raise Failed(f"{source} could not be copied for the run: {done.stderr.strip()[-300:]}")
        drop_caches(draft, name)
        remove(place)
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(place)

    def is_linked(self, source: Path) -> bool:
        """The user's virtual environment is used where it is, since its scripts name that place."""
        return source.parent == self._repository.root and source.name in VENVS

    def _export_submodules(self, checkout: Path, commit: str, target: Path) -> list[str]:
        missing = []
        for name, recorded in _gitlinks(checkout, commit).items():
            if not ((checkout / name / ".git").exists() and Git(checkout / name).maybe("cat-file", "-t", recorded)):
                missing.append(name)
                continue
            (target / name).mkdir(parents=True, exist_ok=True)
            index = self.store.with_name(f"{digest(str(target / name))}.index")
            git = Git(checkout / name).using(GIT_INDEX_FILE=index)
            git("read-tree", recorded)
            git("checkout-index", "--all", "--force", f"--prefix={target / name}/")
            missing += [
                f"{name}/{inner}" for inner in self._export_submodules(checkout / name, recorded, target / name)
            ]
        return missing

    def _read(self) -> dict[str, list[str]]:
        return dict(json.loads(self._stored.read_bytes())) if self._stored.exists() else {"stamp": [], "names": []}


def pattern_of(name: str) -> str:
    """The line of a .gitignore for exactly this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", name).replace("\n", "?")


def _gitlinks(checkout: Path, commit: str) -> dict[str, str]:
    entries = Git(checkout).fields("ls-tree", "-r", commit) if (checkout / ".gitmodules").exists() else []
    return {entry.partition("\t")[2]: entry.split()[2] for entry in entries if entry.startswith("160000")}
