"""The user's repository, as a store of trees, commits and refs. Its index and files are only ever read."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from adwnb.schema.errors import Failed, UsageError
from adwnb.workspace.git import Git, nul_separated

_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path

    @classmethod
    def find(cls, path: Path | str) -> "Repository":
        folder = Path(path).expanduser().resolve()
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. Name a git repository as the repo.")
        try:
            root, git_dir = Git(folder)("rev-parse", "--show-toplevel", "--git-common-dir").split("\n")
        except Failed as error:
            cause = "" if "not a git repository" in str(error) else f" ({error})"
            raise UsageError(f"{folder} is not a git repository{cause}. Name one, or run `git init` there.") from None
        return cls(Path(root), (folder / git_dir).resolve())

    @cached_property
    def git(self) -> Git:
        return Git(self.root, {"GIT_DIR": str(self.git_dir)})

    def head(self) -> tuple[str, str]:
        """The checkout's commit and its tree."""
        found = Git(self.root).maybe("rev-parse", "HEAD", "HEAD^{tree}")
        if not found:
            raise UsageError(f"{self.root} has no commit yet. Commit the project first: a run starts from HEAD.")
        commit, tree = found.split()
        return commit, tree

    def uncommitted(self) -> list[str]:
        entries = Git(self.root).fields("status", "--porcelain", "--no-renames", "--ignore-submodules=dirty")
        return [entry[3:] for entry in entries]

    def files(self, tree: str) -> list[str]:
        return self.git.fields("ls-tree", "-r", "--name-only", "--full-tree", tree)

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each path that differs between two trees, with A (added), D (deleted), M (modified) or T (other type)."""
        if old == new:
            return {}
        fields = self.git.fields("diff-tree", "-r", "--name-status", "--no-renames", old, new)
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def renames(self, old: str, new: str) -> dict[str, str]:
        fields = self.git.fields("diff-tree", "-r", "--name-status", "-M", "--diff-filter=R", old, new)
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def diff(self, old: str, new: str) -> str:
        return self.git.raw("diff-tree", "-p", "-M", *_PLAIN_DIFF, old, new).decode(errors="replace")

    def overlay(self, tree: str, source: str, paths: Collection[str]) -> str:
        """`tree`, with each of `paths` as it is in `source`, or gone if it is not there."""
        fields = self.git.fields("diff-tree", "-r", "--raw", "--no-renames", tree, source) if paths else []
        wanted = set(paths)
        differing = [(line.split(), path) for line, path in zip(fields[::2], fields[1::2], strict=True)]
        # Sorted by mode, removals come first, which makes room where a file and a folder trade places.
        entries = sorted(f"{line[1]} {line[3]}\t{path}" for line, path in differing if path in wanted)
        if len(entries) in (0, len(differing)):
            return source if entries else tree
        return self._with_entries(tree, entries)

    def with_texts(self, tree: str, texts: Mapping[str, str]) -> str:
        """`tree`, with new contents for some of its files. They are executable, since a check may be a script."""
        blobs = {path: self.git("hash-object", "-w", "--stdin", stdin=text.encode()) for path, text in texts.items()}
        return self._with_entries(tree, [f"100755 {blob}\t{path}" for path, blob in blobs.items()]) if texts else tree

    def read(self, tree: str, path: str) -> bytes:
        return self.git.raw("cat-file", "blob", f"{tree}:{path}")

    def text(self, tree: str, path: str) -> str:
        """A file's text, which is empty if there is no such file."""
        return self.texts(tree, [path])[path]

    def texts(self, tree: str, paths: Collection[str]) -> dict[str, str]:
        """The same for many files, from one git process."""
        names = [f"{tree}:{path}" for path in paths]
        # A line end in a name would end the request, so such a file goes by its hash.
        names = [name if name.isprintable() else self.resolve(name) or "-" for name in names]
        stream = BytesIO(self.git.raw("cat-file", "--batch", stdin=os.fsencode("\n".join(names))) if names else b"")
        return {path: _next_blob(stream).decode("utf-8-sig", errors="replace") for path in paths}

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        options = [part for parent in parents for part in ("-p", parent)]
        text = message.replace("\0", "").strip() + "\n"
        return self._author("commit-tree", "--no-gpg-sign", *options, tree, stdin=text.encode(errors="replace"))

    def lacks(self, objects: Sequence[str]) -> set[str]:
        lines = self.git("cat-file", "--batch-check", stdin="\n".join(objects).encode()).splitlines()
        return {line.split()[0] for line in lines if line.endswith(" missing")}

    def resolve(self, ref: str) -> str | None:
        return self.git.maybe("rev-parse", "--quiet", "--verify", ref)

    def set_ref(self, ref: str, commit: str) -> None:
        """Move a ref that only the holder of the run's lock moves, so a lock file on it is a dead writer's."""
        (self.git_dir / f"{ref}.lock").unlink(missing_ok=True)
        self.git("update-ref", ref, commit)

    def object_folders(self) -> list[Path]:
        """Its own, and those that it borrows from."""
        own = self.git_dir / "objects"
        borrowed = own / "info" / "alternates"
        return [own, *(own / line for line in (borrowed.read_text("utf-8").splitlines() if borrowed.exists() else ()))]

    def is_checked_out(self, branch: str) -> bool:
        heads = [self.git_dir / "HEAD", *self.git_dir.glob("worktrees/*/HEAD")]
        return any(head.read_bytes().strip() == f"ref: refs/heads/{branch}".encode() for head in heads)

    def _with_entries(self, tree: str, entries: list[str]) -> str:
        with TemporaryDirectory() as scratch:
            git = self.git.using(GIT_INDEX_FILE=Path(scratch, "index"))
            git("read-tree", tree)
            git("update-index", "--replace", "-z", "--index-info", stdin=nul_separated(entries))
            return git("write-tree")

    @cached_property
    def _author(self) -> Git:
        """The user's identity where git has one, so that a machine without one can still commit."""
        if self.git.using("user.useConfigOnly=true").maybe("var", "GIT_COMMITTER_IDENT"):
            return self.git
        return self.git.using("user.name=adwnb", "user.email=adwnb@localhost")


def _next_blob(stream: BytesIO) -> bytes:
    """Nothing for what is missing, or is no file."""
    header = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", stream.readline())
    content = stream.read(int(header[2]) + 1)[:-1] if header else b""
    return content if header and header[1] == b"blob" else b""
