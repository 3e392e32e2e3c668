"""A batch from beginning to end."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from adwnb.engine.calls.budget import spent_by
from adwnb.engine.known_secrets import learn_secrets
from adwnb.engine.opening import DEFAULT_WORKFLOW
from adwnb.headless.batch.jobs import Done, Job, jobs_of
from adwnb.headless.batch.pool import open_pool
from adwnb.headless.batch.summary import Row, headline, row_of, write_job_summary
from adwnb.headless.batch.tasks import Task, Tasks, read_tasks
from adwnb.headless.notebooks import find_workflow
from adwnb.schema.config import Approvals
from adwnb.schema.config_file import load_config, runs_folder
from adwnb.schema.errors import UsageError
from adwnb.schema.state import ENDED
from adwnb.schema.wording import money, plural
from adwnb.ui.displays import current_display
from adwnb.workspace.repository import Repository

if TYPE_CHECKING:
    from pandas import DataFrame

DEFAULT_JOBS = 4
_BAR_WIDTH = 24
_STOP_SECONDS = 20


class Runner(Protocol):
    def submit(self, job: Job) -> None: ...

    def next_done(self, seconds: float) -> Done | None: ...

    def stop(self) -> None: ...


class Batch:
    """Checked when it is made. `rows` holds whether `run` ends or is interrupted."""

    def __init__(
        self,
        tasks: Tasks | None,
        *,
        label: str | None,
        repo: str | Path,
        workflow: str,
        approvals: Approvals,
        budget: float | None,
        name: str,
    ) -> None:
        if (tasks is None) == (label is None):
            raise UsageError("Give either a list of tasks or a label.")
        if budget is not None and not (isinstance(budget, int | float) and 0 < budget < float("inf")):
            raise UsageError(f"The budget must be a number of dollars above 0, not {budget!r}.")
        self._repository = Repository.find(repo)
        root = self._repository.root
        self._repository.head()
        learn_secrets(self._repository)
        limit = load_config(root).limits.usd
        self._budget, self._runs = budget or limit, runs_folder(root)
        found = find_workflow(workflow, root)
        found.require_runnable()
        self._jobs = jobs_of(
            _labelled(root, str(label)) if tasks is None else read_tasks(tasks), found, approvals, name
        )
        self._rows = {job.run_id: row_of(job, self._runs) for job in self._jobs}
        self._spent = {job.run_id: spent_by(self._runs, job.run_id) for job in self._jobs}

    @property
    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def run(self, jobs: int | None, scheduler: str | None) -> None:
        if jobs is not None and (type(jobs) is not int or jobs < 1):
            raise UsageError(f"jobs must be a whole number from 1 up, not {jobs!r}.")
        left = deque(job for job in self._jobs if self._rows[job.run_id].status not in ENDED)
        try:
            if left:
                with self._runner(scheduler) as (runner, width):
                    self._drive(runner, left, jobs or width)
        finally:
            if self._rows:
                write_job_summary(self.rows)

    @contextmanager
    def _runner(self, scheduler: str | None) -> Iterator[tuple[Runner, int]]:
        if scheduler:
            from adwnb.headless.batch.cluster import open_cluster

            branches = [row.branch_name for row in self.rows if row.branch_name and row.status not in ENDED]
            with open_cluster(scheduler, self._repository, self._budget, self._total, branches) as cluster:
                yield cluster, len(self._jobs)
        else:
            with open_pool(self._repository.root, self._budget, self._tally) as pool:
                yield pool, DEFAULT_JOBS

    def _tally(self, run_id: str, usd: float) -> float:
        self._spent[run_id] = usd
        return self._total

    @property
    def _total(self) -> float:
        return sum(list(self._spent.values()))

    def _drive(self, runner: Runner, left: deque[Job], width: int) -> None:
        active: dict[str, Job] = {}
        with current_display().activity(f"Batch of {plural(len(self._jobs), 'task')}") as activity:
            try:
                activity.line("done", self._bar(len(left)))
                while left or active:
                    while left and len(active) < width:
                        self._begin(runner, left.popleft(), active)
                    if active and (done := runner.next_done(0.25)):
                        self._note(active.pop(done.run_id), done.error)
                        activity.line("done", self._bar(len(left) + len(active)))
            except KeyboardInterrupt:
                self._wind_down(runner, active)
                raise

    def _begin(self, runner: Runner, job: Job, active: dict[str, Job]) -> None:
        # A run that exists may need no more model calls, so it is given its turn.
        if self._total >= self._budget and (row := self._rows[job.run_id]).status == "pending":
            reason = f"The batch's budget of {money(self._budget)} is spent. To go on, raise --budget."
            self._rows[job.run_id] = row.model_copy(update={"reason": reason})
        else:
            active[job.run_id] = job
            runner.submit(job)

    def _note(self, job: Job, error: str) -> None:
        self._rows[job.run_id] = row_of(job, self._runs, error)
        self._spent[job.run_id] = spent_by(self._runs, job.run_id)

    def _wind_down(self, runner: Runner, active: dict[str, Job]) -> None:
        runner.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        while active and time.monotonic() < deadline:
            if done := runner.next_done(0.25):
                self._note(active.pop(done.run_id), "")

    def _bar(self, left: int) -> str:
        total = len(self._jobs)
        bar = ("█" * (_BAR_WIDTH * (total - left) // total)).ljust(_BAR_WIDTH, "░")
        accepted = sum(row.status == "accepted" for row in self.rows)
        return f"{bar} {total - left}/{total} · {accepted} accepted · {money(self._total)} of {money(self._budget)}"


def _labelled(root: Path, label: str) -> list[Task]:
    from adwnb.github.client import GitHub

    numbers = sorted(issue.number for issue in GitHub.of(root).issues(label))
    return [Task(f"#{number}", {}, f"Issue #{number}") for number in numbers]


def batch(
    tasks: Tasks | None = None,
    *,
    label: str | None = None,
    repo: str | Path = ".",
    workflow: str | Path = DEFAULT_WORKFLOW,
    jobs: int | None = None,
    budget: float | None = None,
    approvals: Approvals = "ask",
    scheduler: str | None = None,
    name: str = "",
) -> "DataFrame":
    """Run the workflow on each task, `jobs` at a time, and return a row for each. Called again, it does what is left.

    `tasks` is a CSV or JSON Lines file, a list or a dataframe; columns other than `task` are notebook parameters.
    `label` takes the open issues with that label instead. `budget` is in dollars, for all runs together.
    `scheduler` is the address of a dask cluster. Under another `name`, the same tasks are new runs.
    """
    import pandas

    whole = Batch(tasks, label=label, repo=repo, workflow=str(workflow), approvals=approvals, budget=budget, name=name)
    whole.run(jobs, scheduler)
    current_display().notice(headline(whole.rows))
    return pandas.DataFrame([row.model_dump() for row in whole.rows], columns=list(Row.model_fields))
