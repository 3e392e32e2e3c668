"""What travels between the user's machine and a worker that shares no disk with it."""

import io
import re
import shutil
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.agents import commands
from adwnb.agents.graphs import package
from adwnb.schema.steps_file import STEPS_FILE
from adwnb.workspace.git import Git
from adwnb.workspace.repository import Repository

_SETTINGS = ("adwnb.toml", "pyproject.toml", STEPS_FILE)
_GIT_SETTINGS = ("remote.origin.url", "user.name", "user.email")


@dataclass(frozen=True)
class Checkout:
    """All that is needed to clone the repository, with its settings as they are on disk, committed or not."""

    name: str
    bundle: bytes
    head: str
    branch: str
    shallow: bytes
    git_settings: dict[str, str]
    files: dict[str, bytes]

    @classmethod
    def of(cls, repository: Repository, branches: Iterable[str]) -> "Checkout":
        """`branches` are those of unfinished runs, whose base commit HEAD may not hold."""
        root, git, shallow = repository.root, Git(repository.root), repository.git_dir / "shallow"
        refs = [ref for branch in branches if repository.resolve(ref := f"refs/heads/{branch}")]
        paths = [root / name for name in _SETTINGS]
        paths += [path for name in commands.PROJECT_FOLDERS for path in (root / name).rglob("*.md")]
        graphs = (file.parent for name in package.PROJECT_FOLDERS for file in (root / name).glob("*/workflow.json"))
        paths += [path for graph in graphs for path in graph.rglob("*.json")]
        settings = {key: value for key in _GIT_SETTINGS if (value := git.maybe("config", key))}
        return cls(
            name=root.name,
            bundle=git.raw("bundle", "create", "--quiet", "-", "HEAD", "--tags", *refs),
            head=repository.head()[0],
            branch=git("branch", "--show-current"),
            shallow=shallow.read_bytes() if shallow.exists() else b"",
            git_settings={key: _without_login(value) for key, value in settings.items()},
            files={str(path.relative_to(root)): path.read_bytes() for path in paths if path.is_file()},
        )

    def clone(self, parent: Path, taken_branches: Iterable[str]) -> Path:
        """It has the `taken_branches` too, so that a run picks the name that it would at home."""
        root, bundle = parent / "clone" / self.name, parent / "bundle"
        root.mkdir(parents=True)
        git = Git(root)
        git("init", "--quiet", f"--object-format={'sha256' if len(self.head) == 64 else 'sha1'}")
        if self.shallow:
            (root / ".git" / "shallow").write_bytes(self.shallow)
        bundle.write_bytes(self.bundle)
        tags = [line.split() for line in git("bundle", "unbundle", str(bundle)).splitlines() if " refs/tags/" in line]
        bundle.unlink()
        refs = [*tags, *([self.head, f"refs/heads/{name}"] for name in taken_branches)]
        git("update-ref", "--stdin", stdin="".join(f"create {ref} {commit}\n" for commit, ref in refs).encode())
        git("checkout", "--quiet", *(["-B", self.branch] if self.branch else ["--detach"]), self.head)
        for key, value in self.git_settings.items():
            git("config", key, value)
        for name, content in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).unlink(missing_ok=True)  # it may be a link that leads out of the clone
            (root / name).write_bytes(content)
        return root


def _without_login(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def pack_runs(folders: Iterable[Path]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", compresslevel=1) as archive:
        for folder in folders:
            archive.add(folder, folder.name)
    return data.getvalue()


def unpack_runs(data: bytes, runs: Path) -> None:
    """Each folder takes the place of its older self."""
    runs.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=runs, prefix=".") as scratch, tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extractall(Path(scratch, "new"), filter="data")
        for folder in list(Path(scratch).glob("new/*")):
            if (place := runs / folder.name).exists():
                place.rename(Path(scratch, f"old-{folder.name}"))
            shutil.move(folder, place)
