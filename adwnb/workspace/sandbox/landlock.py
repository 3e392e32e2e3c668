"""The policy as Landlock rules, which need only the kernel. Numbers are from linux/landlock.h."""

import ctypes
import fcntl
import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from adwnb.workspace.sandbox.policy import Confined, Policy, short_name

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REFER, _TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 15, 1 << 16
_RIGHTS_SINCE = {1: _REFER - 1, 2: _REFER, 3: _TRUNCATE, 5: _IOCTL_DEV, 9: _RESOLVE_UNIX}
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV | _RESOLVE_UNIX
_SCOPE_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
_NEW_USER_AND_NETWORK = 0x10000000 | 0x40000000
_SET_INTERFACE_FLAGS, _SET_NO_NEW_PRIVS, _CAPABILITIES_V3 = 0x8914, 38, 0x20080522


class Landlock:
    """Its network rules know ports and not addresses, so the network is cut by a namespace, where one can be had."""

    ends_descendants = False

    def __init__(self, *, own_loopback: bool) -> None:
        self.own_loopback = own_loopback
        self.name = "landlock" if own_loopback else "landlock-files"

    def gaps(self, network: bool) -> list[str]:
        gaps = {
            "the network is open, since closing it here would stop tests' local servers": not (
                network or self.own_loopback
            ),
            "outside files can be emptied": _abi() < 3,
            "other processes can be signalled": _abi() < 6,
            "Unix sockets of other programs (Docker, D-Bus) can be reached": _abi() < 9,
            "modes and times of outside files can be changed": True,
            "/dev/shm and terminals are shared": True,
        }
        return [gap for gap, applies in gaps.items() if applies]

    @contextmanager
    def confine(self, argv: Sequence[str], policy: Policy, *, as_init: bool = False) -> Iterator[Confined]:
        handled = sum(rights for since, rights in _RIGHTS_SINCE.items() if since <= _abi())
        attributes = struct.pack("QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if _abi() >= 6 else 0)
        ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
        try:
            for path, rights in _grants(policy, handled):
                _add_rule(ruleset, path, rights & handled)
            enter = partial(_enter, ruleset, offline=self.own_loopback and not policy.network)
            yield Confined(argv, {"TMPDIR": str(short_name(policy.temporary))}, enter)
        finally:
            os.close(ruleset)


def _grants(policy: Policy, everything: int) -> Iterator[tuple[str, int]]:
    # Landlock itself keeps the environment and memory of processes outside the sandbox closed.
    yield "/proc", _READ
    yield from ((f"/dev/{name}", everything) for name in _DEVICES)
    hidden = [str(path) for path, access in policy.rules.items() if access == "none"]
    for path, access in policy.rules.items():
        if access == "write":
            yield str(path), everything
        elif access == "read":
            yield from _around(str(path), hidden)


def _around(path: str, hidden: list[str]) -> Iterator[tuple[str, int]]:
    """Rules can only allow, so a folder with something hidden in it is allowed entry by entry."""
    inside = [place for place in hidden if place.startswith(f"{path}/")]
    if not inside:
        yield path, _READ
        return
    yield path, _READ_DIR
    with suppress(PermissionError), os.scandir(path) as entries:
        for entry in entries:
            if entry.path not in inside and not entry.is_symlink():
                yield from _around(entry.path, inside)


def _add_rule(ruleset: int, path: str, rights: int) -> None:
    try:
        handle = os.open(path, os.O_PATH | os.O_CLOEXEC)
    except (FileNotFoundError, PermissionError):
        return
    try:
        rights &= ~0 if stat.S_ISDIR(os.fstat(handle).st_mode) else _OF_FILES
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
    finally:
        os.close(handle)


def _enter(ruleset: int, *, offline: bool) -> None:
    """Runs between fork and exec, so it imports nothing and takes no lock."""
    if offline:
        user, group = os.geteuid(), os.getegid()
        _call("unshare", _NEW_USER_AND_NETWORK)
        for name, text in ("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1"):
            Path("/proc/self", name).write_bytes(text.encode())
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", struct.pack("Ii", _CAPABILITIES_V3, 0), bytes(24))
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


@cache
def _abi() -> int:
    if sys.platform != "linux":
        raise OSError("it needs Linux")
    return _call("syscall", _CREATE_RULESET, 0, 0, 1)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    values = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    if (result := int(getattr(_libc(), function)(*values))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
