"""Standard input: a task, or what passes from one command of a pipeline to the next."""

import io
import os
import select
import stat
import sys
from collections.abc import Callable
from typing import NoReturn

import typer
from pydantic import ConfigDict, Field, ValidationError

from adwnb.cli.printing import complain, tell
from adwnb.schema.base import Frozen
from adwnb.schema.config import Approvals
from adwnb.schema.errors import EXIT_CODES, AdwnbError, UsageError
from adwnb.schema.state import Status
from adwnb.schema.text import printable

_LONGEST_INPUT = 20_000_000
_QUIET_SECONDS = 2


class Handover(Frozen):
    """A run's state, and how the command ended. `step` is the one that it reached, and `error` why it stopped."""

    model_config = ConfigDict(extra="allow")

    run_id: str | None = None
    status: Status | None = None
    reason: str = ""
    repo: str | None = None
    approvals: Approvals | None = None
    step: str | None = None
    exit_code: int | None = Field(default=None, ge=0, le=255)
    error: str = ""

    @property
    def code(self) -> int:
        """Other commands print only the state. A phase that replays succeeds, whatever a later one made of the run."""
        return EXIT_CODES.get(self.status or "", 0) if self.exit_code is None else self.exit_code


def receive(*, required: bool) -> Handover | None:
    """Wait for the command before this one. Unless it is `required`, there may be none."""
    if sys.stdin is None or sys.stdin.isatty() or not (required or _has_a_writer()):
        if required:
            raise UsageError("No run is named. Pipe `adwnb phase` into this command, or give --run-id or a task.")
        return None
    data = sys.stdin.buffer.read(_LONGEST_INPUT).decode("utf-8-sig", errors="replace").strip()
    if not data and not required:
        return None
    if not data:
        raise UsageError("Standard input is empty. Pipe `adwnb phase` into this command, or give --run-id or a task.")
    try:
        handover = Handover.model_validate_json(data)
    except ValidationError:
        handover = Handover()
    if not (handover.run_id or handover.code):
        raise UsageError(f"Standard input is not a run's state, as `adwnb phase` prints it. It begins {data[:60]!r}.")
    return handover


def hand_over(work: Callable[[], tuple[Handover, str]], as_json: bool) -> NoReturn:
    """End with what `work` gives, as JSON or as its text. An error is handed over too, for its exit code."""
    try:
        handover, text = work()
    except (AdwnbError, OSError) as error:
        handover, text = Handover(exit_code=complain(error), error=str(error)), ""
    if as_json or not sys.stdout.isatty():
        print(handover.model_dump_json(exclude_unset=True))
    elif text:
        print(printable(text))
    raise typer.Exit(handover.code)


def _has_a_writer() -> bool:
    if not stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode):
        return False
    if not select.select([sys.stdin], [], [], _QUIET_SECONDS)[0]:
        tell("Waiting for the command before this one. If there is none, add </dev/null.")
    return True


def piped_task() -> str:
    from adwnb.engine.start import LONGEST_TASK

    return io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace").read(LONGEST_TASK + 1)
