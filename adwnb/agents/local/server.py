"""Starting the model's server, once for each process, and stopping it."""

import atexit
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil

from adwnb.agents.local import serve
from adwnb.schema.errors import Failed


class Server:
    """llama.cpp on a loopback port. A process of its own keeps its log and its crashes out of the kernel."""

    def __init__(self, model_file: Path) -> None:
        self.model_file = model_file
        self.key = secrets.token_hex(32)
        with tempfile.TemporaryFile() as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", serve.__file__, str(model_file), str(_cores())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # Threads that spin while they wait would take the cores from the tests.
                env=os.environ | {"OMP_WAIT_POLICY": "PASSIVE"},
                start_new_session=True,  # an interrupt is for the cell, and the next cell needs the server
                bufsize=0,
            )
            try:
                address = self._greet()
                if not address:
                    log.seek(0)
                    last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise Failed(
                        f"The model in {model_file} did not start ({last_words or 'it was killed'}). "
                        "It needs 3 GB of memory. If the file is damaged, delete it and try again."
                    )
            except BaseException:
                self.stop()
                raise
        self.url = f"{address}/v1"

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        with self.process:  # closes the pipes and waits
            self.process.kill()

    def _greet(self) -> str:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{self.key}\n".encode())
        lines = (line.decode(errors="replace").strip() for line in self.process.stdout)
        return next((line for line in lines if line.startswith("http://")), "")


_servers: dict[Path, Server] = {}
_starting = threading.Lock()


def shared_server(model_file: Path) -> Server:
    """The server that all of this process's calls use. One that has died is replaced."""
    with _starting:
        if model_file not in _servers or not _servers[model_file].running:
            _servers[model_file] = Server(model_file)
            atexit.register(_servers[model_file].stop)
        return _servers[model_file]


def _cores() -> int:
    """More threads than real cores, or than memory can feed, make llama.cpp slower."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, max(psutil.cpu_count(logical=False) or 1, 2), 8)
