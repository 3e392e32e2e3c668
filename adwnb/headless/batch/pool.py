"""Running jobs on this machine: the handle on a warm parent, and the desk where its runs report what they spend."""

import json
import os
import queue
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from adwnb.engine.launch import PURSE_VARIABLE, Purse
from adwnb.headless.batch.jobs import Done, Job
from adwnb.schema.errors import Failed

Tally = Callable[[str, float], float]
"""Given a run and what it has spent, it says what the whole batch has."""


class Pool:
    def __init__(self, parent: "subprocess.Popen[bytes]") -> None:
        self._parent = parent
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def submit(self, job: Job) -> None:
        self._send(job.model_dump_json())

    def stop(self) -> None:
        """Interrupt the jobs at work. Each is still reported as done."""
        self._send("")

    def next_done(self, seconds: float) -> Done | None:
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            return None
        if not line:
            raise Failed(f"The batch's parent process died with code {self._parent.wait()}. Run the batch again.")
        return Done.model_validate_json(line)

    def _send(self, line: str) -> None:
        assert self._parent.stdin
        with suppress(BrokenPipeError):  # `next_done` tells of it
            self._parent.stdin.write(line.encode() + b"\n")
            self._parent.stdin.flush()

    def _read(self) -> None:
        for line in self._parent.stdout or ():
            self._lines.put(line)
        self._lines.put(b"")


@contextmanager
def open_pool(repo: Path, budget: float, tally: Tally, leftovers: Sequence[Path] = ()) -> Iterator[Pool]:
    """The parent is a new interpreter, so the caller may be a kernel, a dask worker or a script with no main guard.

    It removes the `leftovers` when it ends, even if the caller was killed.
    """
    scratch = Path(tempfile.mkdtemp(prefix="adwnb-", dir="/tmp"))  # a socket's path must be short
    purse = Purse(socket=scratch / "purse", usd=budget)
    argv = [sys.executable, "-P", "-m", "adwnb.headless.batch.warm", *map(str, (repo, scratch, *leftovers))]
    env = os.environ | {PURSE_VARIABLE: purse.model_dump_json()}
    env.pop("JPY_SESSION_NAME", None)
    with (
        _answering(purse.socket, tally),
        subprocess.Popen(
            argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        ) as parent,
    ):
        pool = Pool(parent)
        try:
            yield pool
        finally:
            assert parent.stdin
            with suppress(BrokenPipeError):
                parent.stdin.close()
            parent.wait()
            pool.reader.join()


@contextmanager
def _answering(socket: Path, tally: Tally) -> Iterator[None]:
    class Question(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError, ValueError):  # the run was killed as it asked
                self.wfile.write(json.dumps(tally(*json.loads(self.rfile.readline()))).encode())

    class Desk(socketserver.UnixStreamServer):
        request_queue_size = 1024

    with Desk(str(socket), Question) as desk:
        threading.Thread(target=desk.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            desk.shutdown()
