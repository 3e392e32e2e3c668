"""Gates on the files that an envelope lists as its artifacts."""

import json
from collections.abc import Callable
from pathlib import Path

from adwnb.schema.envelopes import Envelope
from adwnb.schema.gates import GateReport, RunView


def artifacts_exist(envelope: Envelope, run: RunView) -> GateReport:
    """Each artifact is in the worktree."""
    return _each(_listed(envelope), run, lambda path: "")


def files_non_empty(envelope: Envelope, run: RunView) -> GateReport:
    """Each artifact holds more than white space."""
    return _each(_listed(envelope), run, _emptiness)


def json_parses(envelope: Envelope, run: RunView) -> GateReport:
    """Each artifact that ends in .json is JSON."""
    return _each([name for name in _listed(envelope) if name.lower().endswith(".json")], run, _json_fault)


def _listed(envelope: Envelope) -> list[str]:
    """An output type that is no `Envelope` may have no such field, and then the agent was asked for none."""
    return list(getattr(envelope, "artifacts", None) or ())


def _each(names: list[str], run: RunView, fault_of: Callable[[Path], str]) -> GateReport:
    report = GateReport()
    for name in names:
        try:
            path = (run.worktree / name).resolve()
            if not path.is_relative_to(run.worktree.resolve()):
                fault = "is outside the worktree"
            else:
                fault = fault_of(path) if path.is_file() or path.is_dir() else "does not exist"
        except (OSError, ValueError, RuntimeError) as error:
            fault = f"cannot be read: {error}"
        report.check(name, not fault, fault)
    return report


def _emptiness(path: Path) -> str:
    return "" if (any(path.iterdir()) if path.is_dir() else path.read_bytes().strip()) else "is empty"


def _json_fault(path: Path) -> str:
    try:
        json.loads(path.read_bytes())
    except ValueError as error:
        return f"is not JSON: {error}"
    return ""
