"""What became of each task."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from adwnb.headless.batch.jobs import Job
from adwnb.journal.runs import find_journal
from adwnb.journal.views import state_of
from adwnb.schema.base import Frozen
from adwnb.schema.errors import UsageError
from adwnb.schema.masking import mask
from adwnb.schema.text import one_line
from adwnb.schema.wording import money, plural


class Row(Frozen):
    """`status` is a run's, or `pending` for a task that has not begun, or `interrupted`."""

    run_id: str
    task: str
    parameters: dict[str, Any]
    status: str
    reason: str = ""
    cost_usd: float | None = 0.0
    branch_name: str | None = None
    pull_request_url: str | None = None
    notebook: str | None = None


def row_of(job: Job, runs: Path, error: str = "") -> Row:
    row: dict[str, Any] = {"run_id": job.run_id, "task": mask(job.task), "status": "pending"}
    try:
        if journal := find_journal(runs, job.run_id):
            state = state_of(journal, Path())
            notebook = journal.folder / f"{Path(state.workflow).name}.ipynb"
            row |= state.model_dump(include=set(Row.model_fields) - {"task"})
            row["status"] = "interrupted" if state.status == "running" else state.status
            row["notebook"] = str(notebook) if notebook.exists() else None
    except UsageError as damage:
        error = str(damage)
    if error:
        row |= {"status": "failed", "reason": error}
    return Row(parameters=job.parameters, **row)


def headline(rows: list[Row]) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in sorted(Counter(row.status for row in rows).items()))
    costs = [row.cost_usd for row in rows if row.cost_usd is not None]
    cost = money(sum(costs) if len(costs) == len(rows) else None)
    return f"{plural(len(rows), 'task')}: {counts}. Cost: {cost}." if rows else "There are no tasks."


def table(rows: list[Row]) -> list[list[str]]:
    def cells(row: Row) -> list[str]:
        task = " ".join([one_line(row.task, 50), *(f"{name}={value}" for name, value in row.parameters.items())])
        result = (row.pull_request_url or row.branch_name or "") if row.status == "accepted" else row.reason
        return [row.run_id, row.status, money(row.cost_usd), one_line(task, 80), one_line(result, 300)]

    return [["run", "status", "cost", "task", "result"], *map(cells, rows)]


def write_job_summary(rows: list[Row]) -> None:
    """Add the table to the page of the GitHub Actions job, if this is one."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        header, *body = table(rows)
        lines = [header, ["---"] * len(header), *([_literal(cell) for cell in cells] for cells in body)]
        with Path(path).open("a", encoding="utf-8") as page:
            page.write(f"\n### adwnb batch\n\n{_literal(headline(rows))}\n\n")
            page.writelines(f"| {' | '.join(cells)} |\n" for cells in lines)


def _literal(text: str) -> str:
    """As character references, which Markdown never takes for markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$!@:]|(?<=www)\.", lambda match: f"&#{ord(match[0])};", text)
