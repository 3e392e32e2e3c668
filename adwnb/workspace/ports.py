"""Ports that are a run's own, among all the runs of this user."""

import socket
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from adwnb.schema.errors import Failed
from adwnb.schema.names import digest

PER_RUN = 4
# Above the ports that browsers refuse, and below those that systems give to outgoing connections.
_BLOCKS = range(20_000, 32_000, PER_RUN)


def port_variables(owner: Path) -> dict[str, str]:
    """`owner` names the run. It gets the same ports each time, unless another program has taken one."""
    first, *others = ports = [str(port) for port in _ports(_lease(digest(str(owner))))]
    numbered = {f"ADWNB_PORT_{number}": port for number, port in enumerate(others, 2)}
    return {"ADWNB_PORT": first, **numbered, "PORT": first, "BACKEND_PORT": first, "FRONTEND_PORT": ports[1]}


def _lease(owner: str) -> int:
    """That a port is free now is not enough: the run that was given it may not have started its server yet."""
    folder = user_data_path("adwnb") / "ports"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        leases = {int(path.stem): path for path in folder.glob("[0-9]*.*")}
        block = next((block for block in _wanted(owner, leases) if all(map(_is_free, _ports(block)))), None)
        if block is None:
            raise Failed(f"No {PER_RUN} ports in a row are free from {_BLOCKS.start} to {_BLOCKS.stop}.")
        for other, path in leases.items():
            if other == block or path.suffix == f".{owner}":
                path.unlink()
        (folder / f"{block}.{owner}").touch()
    return block


def _wanted(owner: str, leases: dict[int, Path]) -> Iterator[int]:
    """Its own block, then those that nobody has, then those that have lain unused the longest."""
    yield from (block for block, path in leases.items() if path.suffix == f".{owner}")
    start = int(owner, 16) % len(_BLOCKS)  # so that two users, who cannot see each other's leases, rarely meet
    yield from (block for block in (*_BLOCKS[start:], *_BLOCKS[:start]) if block not in leases)
    yield from sorted(leases, key=lambda block: leases[block].stat().st_mtime_ns)


def _ports(block: int) -> range:
    return range(block, block + PER_RUN)


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
