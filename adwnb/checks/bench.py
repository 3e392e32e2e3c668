"""The folder where a run's checks execute."""

import os
from collections.abc import Mapping
from pathlib import Path

from adwnb.schema.base import digest
from adwnb.schema.output import Output
from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.shell import Shell
from adwnb.workspace.worktree import Worktree


class Bench:
    """A checkout of the tree under test and nothing else: no file that an agent left beside the tree reaches a
    check, and no file that a check writes reaches the change."""

    def __init__(self, worktree: Worktree) -> None:
        repository = worktree.repository
        self.repository = repository
        self.path = worktree.private / "bench" / repository.root.name
        self.reports = worktree.private / "reports"
        """A folder that checks may write to."""
        self.results = worktree.private / "results"
        """A folder that they may not."""
        self._folder = TreeFolder(repository, self.path, worktree.private / "bench.index")
        self._shell = Shell(repository.root, self.path)

    def lay_out(self, tree: str) -> None:
        self._folder.release()
        self._folder.restore(tree)
        self._folder.git("clean", "-ffdxq")

    def run(self, command: str, seconds: float, env: Mapping[str, str]) -> Output:
        try:
            return self._shell.run(command, seconds, env)
        finally:
            self._shell.end_strays()

    def end_strays(self) -> None:
        """End the checks of a process that was killed."""
        self._shell.end_strays(of_others=True)

    def written(self, suffix: str) -> list[Path]:
        """The files with this ending that checks have made since `lay_out`."""
        return [self.path / name for name in self._folder.git.fields("ls-files", "--others", "--", f"*{suffix}")]

    def fingerprint(self) -> str:
        """A name for all but the tree that a check's result depends on. It is the same for all runs that share that."""
        return digest(self._shell.env["PATH"].split(os.pathsep)[0])

    def installed_modules(self) -> set[str]:
        """The top-level Python modules of the environment that checks use."""
        venv = Path(self._shell.env["PATH"].split(os.pathsep)[0]).parent
        return {path.name.partition(".")[0] for path in venv.glob("lib/python*/site-packages/*")}

    def explain(self, output: Output) -> str:
        """If the sandbox seems to be why a command failed: a sentence that says so and names the setting."""
        return ""
