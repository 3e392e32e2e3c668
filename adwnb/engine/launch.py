"""What `adwnb run` tells the kernel in which it runs a notebook."""

import os
from pathlib import Path

from adwnb.schema.base import Frozen

VARIABLE = "ADWNB_LAUNCH"


class Launch(Frozen):
    """When `resuming`, a `redo` left in the notebook must not throw work away. `run.finish()` touches `receipt`."""

    run_id: str
    resuming: bool
    receipt: Path


def current_launch() -> Launch | None:
    return Launch.model_validate_json(os.environ[VARIABLE]) if VARIABLE in os.environ else None
