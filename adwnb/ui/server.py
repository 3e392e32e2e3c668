"""What `adwnb lab` changes in the Jupyter server."""

from pathlib import Path

from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager
from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints


class OwnKernelSpecs(KernelSpecManager):
    """The user's kernels, but with `python3` as this very interpreter, which is known to have adwnb."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name.lower() != NATIVE_KERNEL_NAME:
            return super().get_kernel_spec(kernel_name)
        return KernelSpec(resource_dir=RESOURCES, **{**get_kernel_dict(), "display_name": "Python 3 (adwnb)"})


class CheckpointsApart(AsyncFileCheckpoints):
    """Jupyter puts a checkpoint beside each file that is opened, which in a worktree would count as a hand edit."""

    def checkpoint_path(self, checkpoint_id: str, path: str) -> str:
        checkpoint = Path(self.root_dir, ".jupyter", "checkpoints", f"{path.strip('/')}.{checkpoint_id}")
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        return str(checkpoint)
