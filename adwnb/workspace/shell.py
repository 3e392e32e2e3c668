"""Commands in a copy of the project, inside the sandbox."""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from adwnb.schema.output import Output
from adwnb.workspace.environment import Environment
from adwnb.workspace.process import run_process
from adwnb.workspace.sandbox import Confined, Mechanism, Policy, resident
from adwnb.workspace.sandbox.hints import explain
from adwnb.workspace.strays import OWNER_VARIABLE, kill_strays
from adwnb.workspace.toolchains import furnish_home, tool_variables

SHELL = shutil.which("bash") or "/bin/sh"


class Shell:
    """`scratch` holds its HOME and TMPDIR. `policy` and `ports` are asked for at the first command."""

    def __init__(
        self,
        folder: Path,
        scratch: Path,
        environment: Environment,
        mechanism: Mechanism | None,
        policy: Callable[[Path], Policy],
        ports: Callable[[], Mapping[str, str]],
    ) -> None:
        self._folder, self._environment, self._mechanism, self._policy = folder, environment, mechanism, policy
        self._home, self._temporary = scratch / "home", scratch / "tmp"
        self._ports = ports
        self._used = False
        self._resident: resident.Resident | None = None

    @property
    def is_sandboxed(self) -> bool:
        return self._mechanism is not None

    @cached_property
    def policy(self) -> Policy:
        return self._policy(self._temporary).allowing(writable=[self._folder, self._home])

    @cached_property
    def env(self) -> dict[str, str]:
        env = self._environment.variables(self._folder) | {**self._ports(), OWNER_VARIABLE: str(self._folder)}
        if self._mechanism is None:
            return env
        homes = {"HOME": self._home, "CARGO_HOME": self._home / ".cargo", "GOPATH": self._home / "go"}
        env |= tool_variables(self.policy.network) | {name: str(path) for name, path in homes.items()}
        return env | {"GIT_CONFIG_NOSYSTEM": "1"}

    @contextmanager
    def confined(
        self, argv: Sequence[str], policy: Policy | None = None, *, as_init: bool = False
    ) -> Iterator[Confined]:
        """How to start any program here, with its whole environment. For more, pass `shell.policy.allowing(...)`."""
        self._used = not (self._mechanism and self._mechanism.ends_descendants)
        if self._mechanism is None:
            yield Confined(argv, self.env)
            return
        self._temporary.mkdir(parents=True, exist_ok=True)
        if not self._home.exists():
            self._home.mkdir()
            furnish_home(self._home, self.policy.network)
        with self._mechanism.confine(argv, policy or self.policy, as_init=as_init) as confined:
            yield Confined(confined.argv, {**self.env, **confined.env}, confined.enter)

    def run(self, command: str, seconds: float) -> Output:
        """In the sandbox that commands share until `end_strays`. A failure that seems to be its doing says so."""
        if self._mechanism and sys.platform == "linux":
            output = self._run_by_resident(command, seconds)
        else:
            output = self.run_apart(command, seconds, {})
        if not output.ok and (cause := self.explain(output)):
            return output.model_copy(update={"output": f"{output.output.rstrip()}\n[{cause}]\n"})
        return output

    def run_apart(self, command: str, seconds: float, env: Mapping[str, str]) -> Output:
        """In a sandbox of its own, with `env` on top of the usual variables."""
        with self.confined([SHELL, "-c", command]) as how:
            whole = {**how.env, **env}
            return run_process(how.argv, label=command, cwd=self._folder, env=whole, seconds=seconds, enter=how.enter)

    def explain(self, output: Output) -> str:
        return explain(output.output, self.policy if self._mechanism else None, self.env)

    def end_strays(self, *, of_others: bool = False) -> None:
        """End whatever commands have left running; `of_others` includes those of a process that was killed."""
        ending, self._resident = self._resident, None
        if ending:
            ending.end()
        if self._used or of_others:
            kill_strays(str(self._folder))
        self._used = False

    def _run_by_resident(self, command: str, seconds: float) -> Output:
        if (living := self._resident) is None or not living.is_alive:
            self.end_strays()
            policy = self.policy.allowing(readable=[*resident.PYTHON_FILES, resident.PROGRAM])
            with self.confined(resident.ARGV, policy, as_init=True) as how:
                living = self._resident = resident.Resident(how, self._folder)
        output = living.run([SHELL, "-c", command], label=command, seconds=seconds)
        if not living.is_alive:  # so it has not ended what the command left running
            self.end_strays()
        return output
