"""The warm parent: it does the imports once, and forks a worker for each job on its standard input.

It runs no job and starts no thread, so each fork begins from the same clean state. When its input closes, because
the batch is over or its owner was killed, it ends all its descendants.
"""

import ctypes
import gc
import os
import select
import shutil
import signal
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from adwnb.headless.batch.jobs import Done, Job
from adwnb.headless.batch.worker import work
from adwnb.headless.forking import forked, redirect_output, reserve_kernel
from adwnb.headless.imports import load_papermill
from adwnb.journal.files import replace_file
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import AdwnbError
from adwnb.schema.masking import mask

_IMPORTS = (
    *("adwnb.api", "adwnb.agents.builtin.loop", "adwnb.agents.builtin.endpoint", "adwnb.ui.outputs", "openai"),
    *("genai_prices", "genai_prices.data", "httpx2", "junitparser", "nbclient"),
    *("ipykernel.kernelapp", "ipykernel.debugger", "IPython.core.completerlib", "IPython.extensions.storemagic"),
    *("jupyter_client.asynchronous", "jupyter_client.provisioning.local_provisioner"),
)
_GRACE_SECONDS = 5
_PR_SET_CHILD_SUBREAPER = 36
LOG = "batch.log"


class _Workers:
    def __init__(self, repo: Path, scratch: Path) -> None:
        self._repo, self._scratch = repo, scratch
        self._running: dict[int, str] = {}

    def begin(self, job: Job) -> None:
        self._running[forked(lambda: self._work(job))] = job.run_id

    def report_ended(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if run_id := self._running.pop(ended[0], None):
                    self._report(run_id, os.waitstatus_to_exitcode(ended[1]))

    def stop(self) -> None:
        """Interrupt each run, so that it records what it has done; then kill whatever is left."""
        family = psutil.Process().children(recursive=True)
        for pid in self._running:
            os.kill(pid, signal.SIGINT)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.02)
            self.report_ended()
        while family := family + psutil.Process().children(recursive=True):
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            family = []
            time.sleep(0.02)
            self.report_ended()
            if time.monotonic() > deadline + _GRACE_SECONDS:
                break

    def _work(self, job: Job) -> None:
        log, error = self._scratch / f"{job.run_id}.log", ""
        redirect_output(log)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            with reserve_kernel():
                work(job, self._repo)
        except KeyboardInterrupt:
            pass
        except (AdwnbError, OSError) as fault:
            error = str(fault)
        except Exception as fault:
            traceback.print_exc()
            error = f"{type(fault).__name__}: {fault}"
        if (folder := runs_folder(self._repo) / job.run_id).is_dir():
            replace_file(folder / LOG, log.read_text(encoding="utf-8", errors="replace"))
        log.with_suffix(".error").write_text(mask(error), encoding="utf-8", errors="replace")

    def _report(self, run_id: str, code: int) -> None:
        note = self._scratch / f"{run_id}.error"
        error = f"Its process died with code {code}." if code else note.read_text(encoding="utf-8")
        with suppress(BrokenPipeError):
            os.write(1, Done(run_id=run_id, error=error).model_dump_json().encode() + b"\n")


def _warm_up() -> None:
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or the kernel's debugger prints advice on import
    load_papermill()
    for name in _IMPORTS:
        import_module(name)
    gc.collect()
    gc.freeze()  # or each fork's collector would walk, and so copy, all of it


def _serve(workers: _Workers) -> None:
    """Each line is a job, and an empty one stops those at work."""
    pending = b""
    while True:
        if select.select([0], [], [], 0.05)[0]:
            if not (data := os.read(0, 1 << 20)):
                return
            *lines, pending = (pending + data).split(b"\n")
            for line in lines:
                if line:
                    workers.begin(Job.model_validate_json(line))
                else:
                    workers.stop()
        workers.report_ended()


def main(repo: str, scratch: str, *leftovers: str) -> None:
    if sys.platform == "linux":  # orphans become its children, so none can slip away
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    workers = _Workers(Path(repo), Path(scratch))
    try:
        _warm_up()
        _serve(workers)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        workers.stop()
        for folder in (scratch, *leftovers):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
