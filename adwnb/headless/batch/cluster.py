"""Running jobs on a dask cluster."""

import queue
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from adwnb.engine.checkout import move_branch
from adwnb.engine.start import open_run
from adwnb.headless.batch.jobs import Done, Job
from adwnb.headless.batch.parcels import Checkout, pack_runs, unpack_runs
from adwnb.headless.batch.remote import Board, Delivery, carry_out, family
from adwnb.journal.runs import find_journal
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import AdwnbError, UsageError
from adwnb.ui.displays import current_display
from adwnb.workspace.repository import Repository

_CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, client: Any, repository: Repository, board: Board, checkout: Checkout) -> None:
        self._client, self._repository, self._board = client, repository, board
        self._runs = runs_folder(repository.root)
        # As a task and not scattered, so that the scheduler can give it out again when a worker is lost.
        self._checkout = client.submit(_as_it_is, checkout, key=f"{board.key}-checkout")
        self._branches = repository.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
        self._futures: dict[str, Any] = {}
        self._finished: queue.SimpleQueue[str] = queue.SimpleQueue()

    def submit(self, job: Job) -> None:
        folders = family(self._runs, job.run_id)
        taken = [] if folders else [branch for branch in self._branches if job.run_id in branch]
        delivery = Delivery(job, self._board, pack_runs(folders), taken)
        future = self._client.submit(carry_out, delivery, self._checkout, key=f"{self._board.key}-{job.run_id}")
        self._futures[job.run_id] = future
        future.add_done_callback(lambda _: self._finished.put(job.run_id))

    def stop(self) -> None:
        self._board.stop(self._client)

    def next_done(self, seconds: float) -> Done | None:
        try:
            run_id = self._finished.get(timeout=seconds)
        except queue.Empty:
            return None
        future = self._futures[run_id]
        try:
            error, folders = future.result(timeout=None if future.done() else 0.01)
            self._take_home(run_id, folders)
        except TimeoutError:  # its worker was lost before the result was fetched
            future.add_done_callback(lambda _: self._finished.put(run_id))
            return None
        except (AdwnbError, OSError) as fault:
            error = str(fault)
        except Exception as fault:
            error = f"The cluster could not run it: {type(fault).__name__}: {fault}"
        # Dask would work out a result that is still held again, if the worker that has it were lost.
        self._futures.pop(run_id).release()
        return Done(run_id=run_id, error=error)

    def _take_home(self, run_id: str, folders: bytes) -> None:
        unpack_runs(folders, self._runs)
        if find_journal(self._runs, run_id):
            session = open_run(run_id, self._repository.root).session
            with session.locked():
                move_branch(session)
                session.write_state()


def _as_it_is(checkout: Checkout) -> Checkout:
    return checkout


@contextmanager
def open_cluster(
    address: str, repository: Repository, budget: float, spent: float, branches: Iterable[str]
) -> Iterator[Cluster]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise UsageError("A scheduler needs dask. Install it with `pip install 'adwnb[cluster]'`.") from None
    try:
        get_address_host_port(address)  # a client made with a malformed one cannot be closed
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"No dask scheduler answers at {address} ({error}). Give it as tcp://HOST:8786.") from None
    with client:
        if not client.nthreads():
            current_display().notice(f"The cluster at {address} has no workers. Waiting for one.", "warning")
        board = Board(f"adwnb-{secrets.token_hex(6)}", budget)
        board.tally(client, "earlier", spent)
        yield Cluster(client, repository, board, Checkout.of(repository, branches))
