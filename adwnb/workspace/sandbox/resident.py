"""One sandbox for many commands: the handle on the program that stays inside it."""

import marshal
import os
import select
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from adwnb.schema.output import Output
from adwnb.workspace.process import HeadAndTail
from adwnb.workspace.sandbox.policy import Confined
from adwnb.workspace.strays import kill_group, kill_tree

PYTHON = Path(sys._base_executable).resolve()  # type: ignore[attr-defined]
"""adwnb's own interpreter, without its virtual environment."""
PYTHON_FILES = (PYTHON, Path(sys.base_prefix, "lib"), Path(sys.base_prefix, sys.platlibdir))
PROGRAM = Path(__file__).resolve().with_name("resident_program.py")
ARGV = (str(PYTHON), "-IS", str(PROGRAM))
_PIPE_BYTES = 1 << 20


class Resident:
    """`how` confines `ARGV`. A command that times out or is interrupted ends the resident with it."""

    def __init__(self, how: Confined, cwd: Path) -> None:
        self._orders, theirs = socket.socketpair()
        self._busy = threading.Lock()
        with theirs:
            self._process = subprocess.Popen(
                how.argv,
                cwd=cwd,
                env=how.env,
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=how.enter,
            )
        self._env = dict(how.env)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, argv: Sequence[str], *, label: str, seconds: float) -> Output:
        began, output, answer = time.monotonic(), HeadAndTail(), None
        with self._busy:
            try:
                answer = self._exchange(marshal.dumps((list(argv), self._env)), output, began + seconds)
            finally:
                if not answer:
                    kill_tree(self._process)
            code = int(answer) if answer else self._process.wait()
        taken = time.monotonic() - began
        return Output(command=label, exit_code=code, output=output.text(), seconds=taken, timed_out=answer is None)

    def end(self) -> None:
        """Another thread may be waiting for a command, which is then killed."""
        (kill_tree if self._busy.locked() else kill_group)(self._process)
        with self._busy, self._process:  # which closes the pipe and waits
            self._orders.close()

    def _exchange(self, order: bytes, output: HeadAndTail, deadline: float) -> bytes | None:
        """The exit code's digits; none if the resident has died, and None if the time is up."""
        assert self._process.stdout
        pipe, poller = self._process.stdout.fileno(), select.poll()
        for descriptor in pipe, self._orders.fileno():
            poller.register(descriptor, select.POLLIN)
        with suppress(ConnectionError):
            self._orders.sendall(order)
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(poller.poll(left * 1000))
            # The answer is written last, so the pipe then holds the rest of the output.
            if pipe in ready or (ready and pipe in dict(poller.poll(0))):
                output.add(os.read(pipe, _PIPE_BYTES))
            if self._orders.fileno() in ready:
                with suppress(ConnectionError):
                    return self._orders.recv(16)
                return b""
        return None
