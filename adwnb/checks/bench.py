"""The folder where a run's checks execute."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from adwnb.journal.files import replace_file
from adwnb.schema.config import Config
from adwnb.schema.errors import UsageError
from adwnb.schema.names import digest
from adwnb.schema.output import Output
from adwnb.schema.text import clip
from adwnb.schema.wording import listing
from adwnb.workspace.environment import UNATTENDED, Environment
from adwnb.workspace.files import remove
from adwnb.workspace.folder import TreeFolder
from adwnb.workspace.manifests import drop_caches, manifest
from adwnb.workspace.own_git import show_commit
from adwnb.workspace.places import plain_name, project_home
from adwnb.workspace.ports import port_variables
from adwnb.workspace.process import run_process
from adwnb.workspace.provisions import Provisions, pattern_of
from adwnb.workspace.sandbox import Mechanism, Policy
from adwnb.workspace.shell import SHELL, Shell
from adwnb.workspace.strays import OWNER_VARIABLE, kill_strays
from adwnb.workspace.worktree import Worktree

ARTIFACTS_VARIABLE = "ADWNB_ARTIFACTS"


@dataclass(frozen=True)
class Survey:
    """What checks get beside the tree. `fingerprint` names all but the tree that their results depend on, and is the
    same for all runs that share that."""

    sources: dict[str, Path]
    fingerprint: str


class Bench:
    """A checkout of the tree under test and its provisions, and nothing else: no file that an agent left beside the
    tree reaches a check, and no file that a check writes reaches the change or the next check."""

    def __init__(
        self, worktree: Worktree, commit: str, config: Config, sandbox: Callable[[], Mechanism | None]
    ) -> None:
        self.repository = worktree.repository
        self._private, self._commit, self._config, self._sandbox = worktree.private, commit, config, sandbox
        self.path = worktree.private / "bench" / plain_name(self.repository.root)
        self.reports = worktree.private / "reports"
        """A folder that checks may write to."""
        self.artifacts = worktree.private / "artifacts"
        """Another, whose files are kept."""
        self.artifact_globs = config.artifacts
        self.results = worktree.private / "results"
        """A folder that they may not."""
        self.provisions = Provisions(worktree, commit, config)
        self._folder = TreeFolder(self.repository, self.path, worktree.private / "bench.index")
        self._scratch = worktree.private / "bench.scratch"
        self._manifests = worktree.private / "bench.manifests"
        self._is_untouched = False

    @cached_property
    def _shell(self) -> Shell:
        return self.shell_in(self.path, self._scratch, readable=[], writable=[self.reports, self.artifacts])

    @cached_property
    def _ports(self) -> dict[str, str]:
        return port_variables(self._private)

    def lay_out(self, tree: str, survey: Survey) -> None:
        """Build caches go too: the code of one tree could have written them to pass another."""
        self._lay_out(tree, survey.sources)
        self._is_untouched = True

    def run(self, command: str, seconds: float, env: Mapping[str, str]) -> Output:
        self.reports.mkdir(parents=True, exist_ok=True)
        self.artifacts.mkdir(exist_ok=True)
        self._is_untouched = False
        env = {**env, ARTIFACTS_VARIABLE: str(self.artifacts)}
        try:
            return self._shell.run_apart(command, self._config.timeouts.get(command, seconds), env)
        finally:
            self._shell.end_strays()

    def end_strays(self) -> None:
        """End the checks of a process that was killed."""
        kill_strays(str(self.path))

    def written(self, suffix: str) -> list[Path]:
        """The files with this ending that checks have made since `lay_out`."""
        return [] if self._is_untouched else self._listed("--", f"*{suffix}")

    def written_under(self, globs: Sequence[str]) -> list[Path]:
        """The files that checks have made or changed since `lay_out`, and that match a glob or lie in a match."""
        specs = [f":(glob){glob.rstrip('/')}{inside}" for glob in globs for inside in ("", "/**")]
        rewritten = self._folder.git.fields("diff-files", "--name-only", "--ignore-submodules", "--", *specs)
        return [*self._listed("--exclude=node_modules", "--", *specs), *(self.path / name for name in rewritten)]

    def _listed(self, *selection: str) -> list[Path]:
        excludes = [f"--exclude={pattern}" for pattern in self._folder.provided_patterns()]
        return [self.path / name for name in self._folder.git.fields("ls-files", "--others", *excludes, *selection)]

    def survey(self) -> Survey:
        provisions, mechanism, sources = self.provisions, self._sandbox(), self.provisions.sources()
        provided = {
            name: "" if source.is_relative_to(provisions.store) or provisions.is_linked(source) else _glance(source)
            for name, source in sources.items()
        }
        settings = self._config.timeouts, self.artifact_globs
        machine = self.environment().fingerprint(), provided, mechanism and mechanism.name
        return Survey(sources, digest(*machine, settings))

    def installed_modules(self) -> set[str]:
        """The top-level Python modules of the environment that checks use."""
        return {path.name.partition(".")[0] for site in self.environment().site_folders() for path in site.iterdir()}

    def explain(self, output: Output) -> str:
        """If the sandbox seems to be why a command failed: a sentence that says so and names the setting."""
        return self._shell.explain(output)

    def environment(self) -> Environment:
        return Environment(self.repository.root, self.path, self.provisions.store, self._config)

    def shell_in(self, folder: Path, scratch: Path, *, readable: list[Path], writable: list[Path]) -> Shell:
        """A shell with the run's environment and sandbox, for the bench or the worktree."""
        root, environment = self.repository.root, self.environment()

        def policy(temporary: Path) -> Policy:
            private = [project_home(root).parent, root / self._config.runs_dir, self.repository.git_dir]
            allowed = [*self.repository.object_folders(), *readable]
            return environment.policy(temporary, private).allowing(readable=allowed, writable=writable)

        return Shell(folder, scratch, environment, self._sandbox(), policy, lambda: self._ports)

    def set_up(self, stamp: str, say: Callable[[str], None]) -> bool:
        """Run `setup` on the base commit and store what it makes, unless that is done for this `stamp`.

        It runs here, so that any absolute path in what it makes leads to the bench and never to an agent's files.
        """
        provisions, stamp = self.provisions, digest(stamp, self._config.setup)
        if provisions.are_stored(stamp):
            return False
        if missing := provisions.begin_store():
            say(f"Submodules left empty: {listing(missing)}. Before a new run, do `git submodule update --init`.")
        provisions.end_store(stamp, self._made_by_setup(say) if self._config.setup else {})
        return True

    def _made_by_setup(self, say: Callable[[str], None]) -> dict[str, Path]:
        self.end_strays()
        self._lay_out(self._commit, self.provisions.in_checkout() | self.provisions.submodules())
        programs = [self.path / ".venv" / "bin", self.environment().python_folder, os.environ.get("PATH", os.defpath)]
        env = os.environ | UNATTENDED | {"PATH": os.pathsep.join(map(str, programs)), OWNER_VARIABLE: str(self.path)}
        env |= self._ports
        for command in self._config.setup:
            say(f"Setting up: {command}")
            seconds = self._config.timeouts.get(command, self._config.limits.check_seconds)
            output = run_process([SHELL, "-c", command], label=command, cwd=self.path, env=env, seconds=seconds)
            if not output.ok:
                raise UsageError(f"A `setup` command failed. {clip(output.text(), 2000)}")
        if changed := self._folder.git.fields("ls-files", "--modified"):
            say(f"`setup` changed files that git tracks, and that is undone: {listing(changed)}.")
        made = self._folder.git.fields("ls-files", "--others", "--directory", "--exclude=__pycache__/")
        return {name.rstrip("/"): self.path / name for name in made}

    def _lay_out(self, tree: str, sources: dict[str, Path]) -> None:
        folder = self._folder
        folder.release()
        remove(self._scratch)
        remove(self.artifacts)
        remove(self.path / ".git")
        intact = self._intact(sources)
        folder.note_provided(list(map(pattern_of, sources)))
        if folder.index.exists() and self.path.exists():
            folder.git("clean", "-ffdxq", *(f"--exclude={pattern_of(name)}" for name in intact))
        else:
            remove(self.path)
        folder.reset(tree)
        for name, source in sources.items():
            if name in intact and os.path.lexists(self.path / name):
                drop_caches(self.path / name, name)
            else:
                self.provisions.copy(source, self.path, name)
                intact[name] = [_glance(source), manifest(self.path / name)]
        replace_file(self._manifests, json.dumps(intact))
        show_commit(folder, "bench", self._commit)
        vars(self).pop("_shell", None)  # the environment may have changed

    def _intact(self, sources: dict[str, Path]) -> dict[str, list[str]]:
        """The provisions that are as they were copied, from a source that is as it was then."""
        noted = json.loads(self._manifests.read_bytes()) if self._manifests.exists() else {}
        present = {name: [_glance(sources[name]), manifest(self.path / name)] for name in noted if name in sources}
        return {name: state for name, state in present.items() if state == noted[name]}


def _glance(source: Path) -> str:
    """Deep enough to see any package come, go or change its version."""
    return manifest(source.resolve(), depth=3)
