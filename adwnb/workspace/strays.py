"""Ending the processes that a command leaves behind."""

import os
import signal
import subprocess
from contextlib import suppress

OWNER_VARIABLE = "ADWNB_OWNER"


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def kill_tree(process: "subprocess.Popen[bytes]") -> None:
    """Also the descendants that have a group of their own, as agents' commands do."""
    import psutil

    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(process.pid).children(recursive=True) if process.returncode is None else []
    kill_group(process)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()


def kill_strays(owner: str) -> None:
    """End the processes that left their group, or whose adwnb was killed. They are known by their environment."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(OWNER_VARIABLE) == owner:
                process.kill()
