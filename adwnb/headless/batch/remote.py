"""One job on a dask worker: clone, run, and send the run folder back."""

import secrets
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from adwnb.engine.calls.budget import spent_by
from adwnb.headless.batch.jobs import Job
from adwnb.headless.batch.parcels import Checkout, pack_runs, unpack_runs
from adwnb.headless.batch.pool import open_pool
from adwnb.journal.runs import find_journal
from adwnb.schema.config_file import runs_folder
from adwnb.workspace.places import project_home


@dataclass(frozen=True)
class Board:
    """What all workers of a batch share. It is kept in the scheduler's metadata, under `key`."""

    key: str
    budget: float

    def tally(self, client: Any, entry: str, usd: float) -> float:
        client.set_metadata([self.key, "spent", entry], usd)
        return self.total(client)

    def total(self, client: Any) -> float:
        return float(sum(client.get_metadata([self.key, "spent"]).values()))

    def stop(self, client: Any) -> None:
        client.set_metadata([self.key, "stopped"], True)

    def is_stopped(self, client: Any) -> bool:
        return bool(client.get_metadata([self.key, "stopped"], False))


@dataclass(frozen=True)
class Delivery:
    job: Job
    board: Board
    runs: bytes
    """The run's folder so far."""
    taken_branches: list[str]


def family(runs: Path, run_id: str) -> list[Path]:
    """The folders of a run and of its attempts."""
    journal = find_journal(runs, run_id)
    forks = (folder for fork in journal.record.attempts for folder in family(runs, fork)) if journal else ()
    return [journal.folder, *forks] if journal else []


def carry_out(delivery: Delivery, checkout: Checkout) -> tuple[str, bytes]:
    """The job's error, if any, and its run folders."""
    from distributed import get_client, get_worker

    client, worker, board, run_id = get_client(), get_worker(), delivery.board, delivery.job.run_id  # type: ignore[no-untyped-call,unused-ignore]
    if board.is_stopped(client):
        return "", pack_runs([])
    task = worker.state.tasks[worker.get_current_task()]
    with TemporaryDirectory(prefix="adwnb-", ignore_cleanup_errors=True) as scratch:
        root = checkout.clone(Path(scratch).resolve(), delivery.taken_branches)
        runs = runs_folder(root)
        unpack_runs(delivery.runs, runs)
        # Each try has its own entry, so what a killed worker has spent still counts.
        entry, before = secrets.token_hex(8), {run_id: spent_by(runs, run_id)}

        def tally(payer: str, usd: float) -> float:
            return board.tally(client, f"{entry}:{payer}", usd - before.get(payer, 0))

        with open_pool(root, board.budget, tally, leftovers=[Path(scratch), project_home(root)]) as pool:
            pool.submit(delivery.job)
            while (done := pool.next_done(1)) is None:
                if task.state == "cancelled" or board.is_stopped(client):
                    pool.stop()
            return done.error, pack_runs(family(runs, run_id))
