"""The folder where a run's checks execute."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from adwnb.checks.junit import read_reports
from adwnb.schema.base import Frozen
from adwnb.schema.checks import TestResult
from adwnb.schema.output import Output
from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.shell import Shell
from adwnb.workspace.worktree import Worktree, remove


class Execution(Frozen):
    """One command on one tree. `tests` is None when it left no report."""

    output: Output
    tests: list[TestResult] | None


class Bench:
    """A checkout of the tree under test and nothing else: no file that an agent left beside the tree reaches a
    check, and no file that a check writes reaches the change."""

    def __init__(self, worktree: Worktree) -> None:
        repository = worktree.repository
        self.folder = TreeFolder(
            repository, worktree.private / "bench" / repository.root.name, worktree.private / "bench.index"
        )
        self.shell = Shell(repository.root, self.folder.path)
        self._scratch = worktree.private / "reports"

    def lay_out(self, tree: str) -> None:
        self.folder.release()
        self.folder.restore(tree)
        self.folder.git("clean", "-ffdxq")

    def execute(self, command: str, seconds: float, only: Sequence[str] = ()) -> Execution:
        remove(self._scratch)
        self._scratch.mkdir(parents=True)
        report = self._scratch / "junit.xml"
        options = [f"--junitxml={report}", "-o", "junit_family=xunit1", *self._selection(only)]
        try:
            output = self.shell.run(command, seconds, {"PYTEST_ADDOPTS": shlex.join(options)})
        finally:
            self.shell.end_strays()
        return Execution(output=output, tests=read_reports([report], self.folder.path))

    def _selection(self, only: Sequence[str]) -> list[str]:
        """pytest's own "last failed" picks tests whatever paths and options the command has."""
        if not only:
            return []
        cache: Path = self._scratch / "cache"
        (cache / "v" / "cache").mkdir(parents=True)
        (cache / "v" / "cache" / "lastfailed").write_text(json.dumps(dict.fromkeys(only, True)), encoding="utf-8")
        return ["--last-failed", "-o", f"cache_dir={cache}"]
