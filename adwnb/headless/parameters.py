"""The notebook parameters that a batch gave a run. They stay with it, so that each resume gets the same."""

import json
from pathlib import Path
from typing import Any

from adwnb.journal.files import replace_file
from adwnb.schema.masking import unmask

_FILE = "workflow/parameters.json"


def keep_parameters(run_folder: Path, parameters: dict[str, Any]) -> None:
    replace_file(run_folder / _FILE, json.dumps(parameters))


def has_parameters(run_folder: Path) -> bool:
    return (run_folder / _FILE).is_file()


def parameters_of(run_folder: Path) -> dict[str, Any]:
    text = (run_folder / _FILE).read_text(encoding="utf-8") if has_parameters(run_folder) else "{}"
    return dict(json.loads(unmask(text, in_json=True)))
