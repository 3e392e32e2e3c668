"""A kernel of this very interpreter, for one notebook."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from adwnb.headless.forking import reserved_kernel


class _OwnKernel(KernelManager):
    @property
    def kernel_spec(self) -> KernelSpec:
        # IPython's history is an SQLite file that parallel kernels would queue for.
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--HistoryManager.enabled=False"]
        return KernelSpec(argv=argv, display_name="Python 3", language="python")

    async def _async_launch_kernel(self, kernel_cmd: list[str], **kw: Any) -> None:
        if (fork := reserved_kernel()) is None:
            await super()._async_launch_kernel(kernel_cmd, **kw)
            return
        fork.launch(kernel_cmd[kernel_cmd.index("-f") :], kw["cwd"], kw["env"], kw["stdout"].name)
        provisioner: Any = self.provisioner
        provisioner.process, provisioner.pid, provisioner.pgid = fork, fork.pid, fork.pid


@contextmanager
def running_kernel(cwd: Path, env: Mapping[str, str], log: Path) -> Iterator[KernelManager]:
    """It talks over sockets in a private folder, so no port can collide and nobody else can connect."""
    with TemporaryDirectory(prefix="adwnb-", dir="/tmp") as sockets:  # a socket's path must be short
        kernel = _OwnKernel(
            transport="ipc",
            ip=f"{sockets}/kernel",
            connection_file=f"{sockets}/kernel.json",
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        with log.open("wb") as output:
            kernel.start_kernel(cwd=str(cwd), env={**os.environ, **env}, stdout=output, stderr=output)
        try:
            yield kernel
        except BaseException:
            kernel.interrupt_kernel()  # so that a phase at work ends its commands and records what it has done
            kernel.request_shutdown()
            raise
        else:
            _ask_to_exit(kernel)
        finally:
            kernel.finish_shutdown(pollinterval=0.005)
            kernel.cleanup_resources()


def _ask_to_exit(kernel: KernelManager) -> None:
    """From a cell, since one shutdown request in three leaves ipykernel 7 stuck until it is terminated."""
    with kernel.connect_shell() as socket:
        socket.linger = 1000
        # Frozen objects are spared the collector's passes at exit, which take half a second.
        request = {"code": "__import__('gc').freeze(); get_ipython().ask_exit()", "silent": True}
        kernel.session.send(socket, "execute_request", request)
