"""The policy as namespaces: only what is allowed is mounted, and processes and loopback are private."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from adwnb.workspace.sandbox.policy import Confined, Policy


class Bubblewrap:
    name = "bubblewrap"
    own_loopback = True
    ends_descendants = True

    def gaps(self, network: bool) -> list[str]:
        return []

    @contextmanager
    def confine(self, argv: Sequence[str], policy: Policy, *, as_init: bool = False) -> Iterator[Confined]:
        if (program := shutil.which("bwrap")) is None:
            raise FileNotFoundError("bwrap is not installed")
        # Mount points must not be made in a folder that the program can fill with links.
        places = ("/tmp", "/var/tmp", "/run/tmp")
        others = [f"{path}/" for path in (*policy.rules, *policy.links)]
        temporary = next(place for place in places if not any(path.startswith(f"{place}/") for path in others))
        options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
        options += ["--as-pid-1"] if as_init else []
        options += ["--share-net"] if policy.network else []
        options += [] if temporary == "/tmp" else ["--tmpfs", "/tmp"]
        options += ["--bind", str(policy.temporary), temporary, *_mounts(policy)]
        yield Confined([program, *options, "--", *argv], {"TMPDIR": temporary})


def _mounts(policy: Policy) -> list[str]:
    options, covers = [], ["/"]
    for path, access in policy.rules.items():
        if access != "none":
            options += ["--bind-try" if access == "write" else "--ro-bind-try", str(path), str(path)]
        elif path.is_dir():
            options += ["--tmpfs", str(path)]
            covers.append(str(path))
        elif path.exists():
            options += ["--ro-bind", "/dev/null", str(path)]
    for link, target in policy.links.items():
        options += ["--symlink", str(target), str(link)]
    return options + [part for cover in covers for part in ("--remount-ro", cover)]
