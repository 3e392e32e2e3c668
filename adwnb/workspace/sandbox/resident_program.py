"""Stays inside a sandbox and starts each command that it is sent, since entering a sandbox costs more than most do.

Standard input is a socket, which brings a command and takes its exit code. That is sent only when all that the command
started has ended, so nothing runs between two commands. The file is run by its path, and imports nothing of adwnb.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` takes longer to import than all the rest
import ctypes
import marshal
import os
import sys

_SET_DUMPABLE, _SET_NAME, _SET_CHILD_SUBREAPER = 4, 15, 36
_IGNORED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGPIPE, signal.SIGXFSZ)


def _withdraw() -> None:
    """A command cannot trace this process or reach its socket, `pkill python` passes it by, and orphans come to it."""
    prctl = ctypes.CDLL(None).prctl
    for option, value in (_SET_DUMPABLE, 0), (_SET_NAME, b"adwnb"), (_SET_CHILD_SUBREAPER, 1):
        if prctl(option, value, 0, 0, 0):
            sys.exit("The sandbox's first process cannot be shielded from its commands.")
    for number in _IGNORED:
        signal.signal(number, signal.SIG_IGN)


def _run(argv: list[str], env: dict[str, str]) -> int:
    os.set_blocking(1, True)  # all commands share the pipe, and Node, for one, changes this
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    pid = os.posix_spawn(argv[0], argv, env, file_actions=no_input, setsid=True, setsigdef=_IGNORED)
    while (ended := os.wait())[0] != pid:
        pass
    return os.waitstatus_to_exitcode(ended[1])


def _end_descendants() -> None:
    """The children of each that is killed become this process's, until there are none."""
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
                    if _parent_of(name) == os.getpid():
                        os.kill(int(name), signal.SIGKILL)
    except ChildProcessError:
        return


def _parent_of(pid: str) -> int | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as facts:  # noqa: PTH123
            return int(facts.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None


if __name__ == "__main__":
    _withdraw()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        code = _run(*marshal.load(sys.stdin.buffer))
        _end_descendants()
        os.write(0, b"%d" % code)
