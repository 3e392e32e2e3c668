"""What `adwnb run` and `adwnb batch` tell the kernel in which they run a notebook."""

import json
import os
import socket
from pathlib import Path

from adwnb.schema.base import Frozen
from adwnb.schema.errors import Failed

VARIABLE = "ADWNB_LAUNCH"
PURSE_VARIABLE = "ADWNB_PURSE"


class Launch(Frozen):
    """When `resuming`, a `redo` left in the notebook must not throw work away. `run.finish()` touches `receipt`."""

    run_id: str
    resuming: bool
    receipt: Path


def current_launch() -> Launch | None:
    return Launch.model_validate_json(os.environ[VARIABLE]) if VARIABLE in os.environ else None


class Purse(Frozen):
    """The budget of a whole batch, whose count is kept by the process behind `socket`."""

    socket: Path
    usd: float

    def tally(self, run_id: str, usd: float) -> float:
        """Tell what this run has spent, and learn what the batch has."""
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(str(self.socket))
                connection.sendall(json.dumps([run_id, usd]).encode() + b"\n")
                return float(connection.recv(64))
        except (OSError, ValueError):
            raise Failed("The batch that keeps this run's budget is gone. Run the batch again.") from None


def current_purse() -> Purse | None:
    return Purse.model_validate_json(os.environ[PURSE_VARIABLE]) if PURSE_VARIABLE in os.environ else None
