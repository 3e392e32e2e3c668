"""What a confined program may do, whichever mechanism confines it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from adwnb.schema.names import digest

Access = Literal["none", "read", "write"]

SYSTEM = tuple(
    Path(name)
    for name in (
        *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf", "/opt", "/sys"),
        *("/nix/store", "/gnu/store", "/snap", "/run/current-system", "/var/cache/fontconfig"),
        *("/System/Library", "/System/Cryptexes", "/Library", "/Applications/Xcode.app", "/var/db/timezone"),
    )
)


@dataclass(frozen=True)
class Policy:
    """What is not named cannot be read. Of two paths that hold a file the longer decides, and nothing inside a
    writable folder can be taken back. `temporary` is writable, and becomes TMPDIR."""

    temporary: Path
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    network: bool = False

    def allowing(
        self, *, readable: Iterable[Path] = (), writable: Iterable[Path] = (), network: bool = False
    ) -> "Policy":
        """A wider policy, for a program that needs its own credentials, state or the network."""
        return replace(
            self,
            readable=(*self.readable, *readable),
            writable=(*self.writable, *writable),
            network=self.network or network,
        )

    @cached_property
    def rules(self) -> dict[Path, Access]:
        """Real paths, outermost first, each of which changes the access that it would inherit."""
        levels: list[tuple[Access, tuple[Path, ...]]] = [
            ("none", self.hidden),
            ("read", self.readable),
            ("write", (*self.writable, self.temporary)),
        ]
        named = {path.resolve(): access for access, paths in levels for path in paths if os.access(path, os.F_OK)}
        rules: dict[Path, Access] = {}
        for path in sorted(named):
            if _inherited(rules, path) not in (named[path], "write"):
                rules[path] = named[path]
        return rules

    @cached_property
    def links(self) -> dict[Path, Path]:
        """The links on the way to what is allowed, where they lie outside it, with their targets."""
        found = {link for path in (*self.readable, *self.writable) for link in _links_to(path)}
        return {link: link.readlink() for link in sorted(found) if self.access(link) == "none"}

    def access(self, real_path: Path) -> Access:
        return _inherited(self.rules, real_path)


@dataclass(frozen=True)
class Confined:
    """How to start a program inside: `env` goes on top of its environment, and `enter` is Popen's `preexec_fn`."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    enter: Callable[[], None] | None = None


class Mechanism(Protocol):
    name: str
    own_loopback: bool
    """Whether servers on this machine are out of reach."""
    ends_descendants: bool

    def gaps(self, network: bool) -> list[str]:
        """Where it falls short of the policy on this machine."""

    def confine(
        self, argv: Sequence[str], policy: Policy, *, as_init: bool = False
    ) -> AbstractContextManager[Confined]:
        """The program must be started inside the block. OSError says that the mechanism is missing.

        `as_init` makes it process 1, which nothing inside can kill, where processes are private.
        """


def short_name(folder: Path) -> Path:
    """A link to `folder`, since the path of a socket in TMPDIR has room for about 100 bytes."""
    if len(str(folder)) < 40:
        return folder
    links = Path(f"/tmp/adwnb-{os.getuid()}")
    link = links / digest(str(folder))[:12]
    try:
        links.mkdir(mode=0o700, exist_ok=True)
        if links.lstat().st_uid == os.getuid() and not link.is_symlink():
            link.symlink_to(folder)
        return link if links.lstat().st_uid == os.getuid() and link.readlink() == folder else folder
    except OSError:
        return folder


def _inherited(rules: Mapping[Path, Access], path: Path) -> Access:
    return next((rules[place] for place in (path, *path.parents) if place in rules), "none")


def _links_to(path: Path) -> Iterable[Path]:
    if os.access(path, os.F_OK):
        for step in (path, *path.parents):
            if step.is_symlink():
                link = step.parent.resolve() / step.name
                yield link
                yield from _links_to(link.parent / link.readlink())
