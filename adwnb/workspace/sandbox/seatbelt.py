"""The policy as a profile for macOS's sandbox-exec. It has never been run on a Mac: the probe judges it there."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from adwnb.workspace.sandbox.policy import Confined, Policy, short_name

_PROGRAM = Path("/usr/bin/sandbox-exec")
_BASE = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (subpath "/dev") (subpath "/private/var/select"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|ptmx|tty.*|fd/.*|dtracehelper)$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.logd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_NETWORK = """(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))"""
_RULES = {"none": "deny file-read-data", "read": "allow file-read*", "write": "allow file* network*"}


class Seatbelt:
    name = "seatbelt"
    own_loopback = False
    ends_descendants = False

    def gaps(self, network: bool) -> list[str]:
        return ["it is untested beyond its probe", *([] if network else ["servers on this machine can be reached"])]

    @contextmanager
    def confine(self, argv: Sequence[str], policy: Policy, *, as_init: bool = False) -> Iterator[Confined]:
        if not _PROGRAM.exists():
            raise FileNotFoundError("it needs macOS")
        yield Confined([str(_PROGRAM), "-p", _profile(policy), *argv], {"TMPDIR": str(short_name(policy.temporary))})


def _profile(policy: Policy) -> str:
    """Later rules win, as longer paths must."""
    paths = [
        f"({_RULES[access]} (subpath {json.dumps(str(path), ensure_ascii=False)}))"
        for path, access in policy.rules.items()
    ]
    return "\n".join([_BASE, *([_NETWORK] if policy.network else []), *paths])
