"""Shell commands in a copy of the project."""

import shutil
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from adwnb.schema.output import Output
from adwnb.workspace.environment import command_environment
from adwnb.workspace.process import OWNER_VARIABLE, kill_strays, run_process

_SHELL = shutil.which("bash") or "/bin/sh"


class Shell:
    def __init__(self, repo: Path, folder: Path) -> None:
        self._repo = repo
        self._folder = folder
        self._used = False

    @cached_property
    def env(self) -> dict[str, str]:
        return command_environment(self._repo, self._folder) | {OWNER_VARIABLE: str(self._folder)}

    def run(self, command: str, seconds: float, env: Mapping[str, str] | None = None) -> Output:
        self._used = True
        argv = [_SHELL, "-c", command]
        return run_process(argv, label=command, cwd=self._folder, env={**self.env, **(env or {})}, seconds=seconds)

    def end_strays(self, *, of_others: bool = False) -> None:
        """End whatever commands have left running; `of_others` includes those of a process that was killed."""
        if self._used or of_others:
            kill_strays(str(self._folder))
        self._used = False
