"""A kernel that is forked from a process with the imports done, and not started afresh."""

import atexit
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

_reserved: list["ForkedKernel"] = []


def forked(function: Callable[[], object]) -> int:
    """The pid of a child that calls `function` and exits."""
    if pid := os.fork():
        return pid
    code = 1
    try:
        function()
        code = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def redirect_output(log: Path) -> None:
    with log.open("ab") as output, Path(os.devnull).open("rb") as nothing:
        for descriptor, file in enumerate((nothing, output, output)):
            os.dup2(file.fileno(), descriptor)


class ForkedKernel:
    """It waits to be told what to be. To jupyter_client it looks like a `Popen`."""

    stdin = stdout = stderr = None

    def __init__(self) -> None:
        self._code: int | None = None
        reading, self._orders = os.pipe()
        self.pid = forked(lambda: self._become_kernel(reading))
        os.close(reading)

    def launch(self, arguments: Sequence[str], cwd: str, env: Mapping[str, str], log: str) -> None:
        with os.fdopen(self._orders, "w") as orders:
            json.dump([arguments, cwd, dict(env), log], orders)

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self._code is None and (ended := os.waitpid(self.pid, options))[0]:
            self._code = os.waitstatus_to_exitcode(ended[1])
        return self._code

    def _become_kernel(self, reading: int) -> None:
        from ipykernel.kernelapp import IPKernelApp

        os.setsid()
        os.close(self._orders)
        with os.fdopen(reading) as orders:
            arguments, cwd, env, log = json.load(orders)
        redirect_output(Path(log))
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["ipykernel_launcher", *arguments]
        try:
            IPKernelApp.launch_instance(arguments, parent_handle=os.getppid())
        finally:
            atexit._run_exitfuncs()


@contextmanager
def reserve_kernel() -> Iterator[None]:
    """Fork the next notebook's kernel now, while this process has no thread, lock or state of a run."""
    _reserved.append(kernel := ForkedKernel())
    try:
        yield
    finally:
        _reserved.clear()
        kernel.kill()
        kernel.wait()


def reserved_kernel() -> ForkedKernel | None:
    return _reserved.pop() if _reserved else None
