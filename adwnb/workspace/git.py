"""Calling the git program."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from adwnb.schema.errors import Failed, UsageError

# No hook or monitor runs, since an agent could have written it; the rest keeps our indexes plain and exact.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.safecrlf=false",
    "core.quotePath=false",
    "submodule.recurse=false",
    "gc.auto=0",
    "checkout.workers=0",  # one for each core
)
# Set when adwnb is called from a git hook, and then they point at the user's own index.
_INHERITED_PLACES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    settings: tuple[str, ...] = ()

    def using(self, *settings: str, cwd: Path | None = None, **env: str | Path) -> "Git":
        added = {name: str(value) for name, value in env.items()}
        return replace(self, cwd=cwd or self.cwd, env={**self.env, **added}, settings=self.settings + settings)

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        options = [part for setting in (*_SETTINGS, *self.settings) for part in ("-c", setting)]
        env = {name: value for name, value in os.environ.items() if name not in _INHERITED_PLACES}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **self.env}
        try:
            done = subprocess.run(["git", "-C", self.cwd, *options, *args], input=stdin, capture_output=True, env=env)
        except FileNotFoundError:
            raise UsageError("adwnb needs the git program, and it is not on PATH.") from None
        if done.returncode:
            raise Failed(f"git {args[0]} failed: {' '.join(done.stderr.decode(errors='replace').split())}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).rstrip("\n")

    def maybe(self, *args: str) -> str | None:
        """The output, or None where git says no."""
        try:
            return self(*args)
        except Failed:
            return None

    def fields(self, command: str, *args: str) -> list[str]:
        """The output of a command that takes `-z`."""
        return os.fsdecode(self.raw(command, "-z", *args)).split("\0")[:-1]


def nul_separated(fields: list[str]) -> bytes:
    return b"".join(os.fsencode(text) + b"\0" for text in fields)
