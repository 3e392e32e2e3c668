"""One process's access to a run: its journal, its worktree and its lock."""

import errno
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from adwnb.agents.backend import Backend
from adwnb.agents.commands import Commands
from adwnb.agents.functions import Function
from adwnb.agents.registry import backend_name, usable_backend
from adwnb.checks.bench import Bench
from adwnb.checks.trials import Trials
from adwnb.journal.journal import Journal
from adwnb.journal.record import Record
from adwnb.journal.views import state_of, write_state
from adwnb.schema.config import Approvals, Config
from adwnb.schema.errors import Failed
from adwnb.schema.state import State
from adwnb.ui.displays import current_display
from adwnb.ui.protocol import Tone
from adwnb.workspace.repository import Repository
from adwnb.workspace.sandbox import Mechanism, required_sandbox
from adwnb.workspace.shell import Shell
from adwnb.workspace.worktree import Worktree

_MACHINE_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.ENOMEM, errno.EMFILE}


class Session:
    def __init__(self, repository: Repository, journal: Journal, approvals: Approvals | None = None) -> None:
        self.repository = repository
        self.journal = journal
        self.approvals = approvals or journal.record.start.approvals
        self.worktree = Worktree(repository, self.run_id)
        self.commands = Commands(repository.root)
        self.functions: dict[str, Function] = {}
        self.wants_baseline = True
        self.payer: Session | None = None
        """The run whose budget this one spends, if not its own."""
        self.attempts: dict[str, Record] = {}
        self.local = threading.local()
        """`local.phase` is the phase that this thread is inside."""
        self._equipped: tuple[Config, Trials] | None = None
        self._shell: tuple[Bench, Shell] | None = None
        self._backends: dict[str, Backend] = {}
        self._lock = FileLock(journal.folder / ".lock")

    @property
    def run_id(self) -> str:
        return self.journal.folder.name

    @property
    def folder(self) -> Path:
        return self.journal.folder

    @property
    def record(self) -> Record:
        return self.journal.record

    @property
    def config(self) -> Config:
        return self.journal.record.config

    @property
    def state(self) -> State:
        return state_of(self.journal, self.worktree.path)

    @property
    def trials(self) -> Trials:
        if self._equipped is None or self._equipped[0] is not self.config:
            bench = Bench(self.worktree, self.record.start.base_commit, self.config, self._sandbox)
            self._equipped = self.config, Trials(bench, self.record.start.base_tree)
        return self._equipped[1]

    @property
    def bench(self) -> Bench:
        return self.trials.bench

    @property
    def shell(self) -> Shell:
        """The worktree's. It may read the bench after a `setup`, whose scripts name their interpreter there."""
        if self._shell is None or self._shell[0] is not self.bench:
            bench, scratch = self.bench, self.worktree.private / "scratch"
            readable = [bench.path] if self.config.setup else []
            self._shell = bench, bench.shell_in(self.worktree.path, scratch, readable=readable, writable=[])
        return self._shell[1]

    def _sandbox(self) -> Mechanism | None:
        return required_sandbox(self.config, waived=self.record.sandbox_waived)

    def backend(self, name: str | None = None) -> Backend:
        """The main one, unless another is named."""
        name = name or backend_name(self.config)
        if name not in self._backends:
            self._backends[name] = usable_backend(self.config, name)
        return self._backends[name]

    def end_commands(self) -> None:
        """End the run's commands and checks, whichever thread or process started them."""
        self.shell.end_strays(of_others=True)
        self.trials.stop()

    def notice(self, text: str, tone: Tone = "info") -> None:
        current_display().notice(text, tone)

    def write_state(self) -> None:
        write_state(self.journal, self.worktree.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the run's one writer, with everything read that others wrote."""
        try:
            self.lock()
            yield
        except OSError as error:
            if error.errno not in _MACHINE_FAULTS:
                raise
            raise Failed(f"The machine stopped run {self.run_id}: {error}. Mend that and resume.") from error
        finally:
            self.unlock()

    def lock(self) -> bool:
        """Take the lock, and say whether another process has written in the meantime."""
        try:
            self._lock.acquire(timeout=1)
        except Timeout:
            self.notice(f"Another process is working on run {self.run_id}. Waiting for its phase to end.")
            self._lock.acquire()
        return self.journal.refresh()

    def unlock(self) -> None:
        self._lock.release()
