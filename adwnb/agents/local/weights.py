"""The embedded model's file: fetched and converted once, then shared by every run on the machine."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from adwnb.agents.backend import Host
from adwnb.schema.errors import Failed

NAME = "SmolLM2-1.7B-Instruct"
REPOSITORY = f"HuggingFaceTB/{NAME}"
REVISION = "31b70e2e869a7173562077fd711b654946d38674"
SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
DOWNLOAD_GB = 3.4
KEPT_GB = 1.0


def model_path() -> Path:
    return user_cache_path("adwnb") / "models" / f"{NAME}-{REVISION[:8]}-Q4_0.gguf"


def ensure_model(host: Host) -> Path:
    """The model's file, which is there whole or not at all."""
    path = model_path()
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_suffix(".lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            host.notice(f"Waiting for another process, which is downloading {NAME}.")
            held = lock.acquire()
        with held:
            if not path.exists():
                _install(path, host)
    except OSError as error:
        raise Failed(f"The embedded model cannot be stored in {path.parent}: {error}") from error
    return path


def _install(path: Path, host: Host) -> None:
    from adwnb.agents.local.bar import Bar
    from adwnb.agents.local.convert import convert

    scratch = path.with_suffix(".download")
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
    _require_room(path.parent)
    host.notice(
        f"Downloading the embedded model {REPOSITORY} (Apache-2.0), once: {DOWNLOAD_GB} GB, "
        f"of which {KEPT_GB} GB stays in {path.parent}."
    )
    try:
        _download(scratch, partial(Bar, partial(host.show_tool, "download")))
        convert(scratch, scratch / path.name, partial(Bar, partial(host.show_tool, "convert"), unit=" tensors"))
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _require_room(folder: Path) -> None:
    needed, free = DOWNLOAD_GB + KEPT_GB, shutil.disk_usage(folder).free / 1e9
    if free < needed:
        raise Failed(f"The embedded model needs {needed:.1f} GB in {folder}, which has {free:.1f} GB. Make room there.")


def _download(folder: Path, bar: Callable[..., object]) -> None:
    from huggingface_hub import hf_hub_download

    fetch: Callable[..., object] = partial(hf_hub_download, REPOSITORY, revision=REVISION, local_dir=folder)
    try:
        for name in SETTINGS:
            fetch(name, tqdm_class=partial(bar, disable=True))
        fetch("model.safetensors", tqdm_class=bar)
    except Exception as error:  # the hub, its HTTP client and its transfer library have no base class in common
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise Failed(
            f"{REPOSITORY} could not be downloaded: {cause.rstrip('.')}. "
            "Check the connection and try again, or set OPENAI_API_KEY or OPENAI_BASE_URL to use another model."
        ) from error
