"""`adw.history()`."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pyarrow.compute as pc

from adwnb.analysis import cache, costs, quality
from adwnb.analysis.answer import Answer
from adwnb.analysis.merging import merged
from adwnb.analysis.tables import SCHEMAS, Tables, frame_of
from adwnb.journal.journal import FILE_NAME
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError
from adwnb.workspace.repository import Repository

Place = str | PathLike[str]


class History:
    """Dataframes, joined by `run_id` and `phase_id`, and the answers to the usual questions."""

    def __init__(self, tables: Tables) -> None:
        runs = tables["runs"].sort_by([("started_at", "ascending"), ("run_id", "ascending")])
        is_attempt = pc.is_in(runs["run_id"], pc.list_flatten(runs["attempts"]))
        self.runs = frame_of(runs.drop_columns("attempts").append_column("is_attempt", is_attempt))
        self.phases = frame_of(tables["phases"])
        self.gate_results = frame_of(tables["gate_results"])
        self.tests = frame_of(tables["tests"])
        self.calls = frame_of(tables["calls"])
        self.tools = frame_of(tables["tools"])
        self.approvals = frame_of(tables["approvals"])

    def cost_per_change(self, by: str = "model") -> Answer:
        """All that was spent, over the changes that were accepted: by "model", "workflow" or "week"."""
        return costs.cost_per_change(self.runs, self.calls, by)

    def gates(self) -> Answer:
        """Which gates fire, and how often the correction works."""
        return quality.gates(self.gate_results)

    def fix_loops(self) -> Answer:
        """After how many fixes the checks of `verify` pass."""
        return quality.fix_loops(self.phases)

    def flaky_tests(self) -> Answer:
        """The tests that failed and then passed on the same tree."""
        return quality.flaky_tests(self.tests)

    def cache_hits(self) -> Answer:
        """The share of prompt tokens that came from the provider's cache."""
        return costs.cache_hits(self.calls)

    def waiting(self) -> Answer:
        """How long runs waited for a person."""
        return costs.waiting(self.approvals)

    def tiers(self) -> Answer:
        """How often a build on each tier was enough."""
        return quality.tiers(self.phases)

    def answers(self) -> list[Answer]:
        spent = [self.cost_per_change(by) for by in costs.GROUPS]
        return [
            *spent,
            self.tiers(),
            self.gates(),
            self.fix_loops(),
            self.cache_hits(),
            self.waiting(),
            self.flaky_tests(),
        ]

    def __repr__(self) -> str:
        if self.runs.empty:
            return 'History: no runs yet. Start one with `adwnb run "TASK"`.'
        return "History: " + ", ".join(f"{name} {len(getattr(self, name)):,}" for name in SCHEMAS)


def history(path: Place | Iterable[Place] | None = None, *, repo: Place = ".") -> History:
    """The history of the runs in one folder or several; by default those of the repository `repo`."""
    if path is None:
        path = runs_folder(Repository.find(Path(repo)).root)
    places = [path] if isinstance(path, str | PathLike) else path
    folders = dict.fromkeys(map(_runs_folder, places))
    return History(merged([cache.load(folder) for folder in folders]))


def _runs_folder(place: Place) -> Path:
    """One that is not there yet has no runs."""
    folder = Path(place).expanduser().resolve()
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name a folder of runs, such as runs.")
    if (folder / FILE_NAME).exists():
        raise UsageError(f"{folder} is one run. Name the folder of runs, {folder.parent}.")
    return runs_folder(folder) if (folder / ".git").exists() else folder
