"""The state of a run, and the files in its folder that are derived from the journal."""

from pathlib import Path

from adwnb.journal.files import replace_file
from adwnb.journal.journal import Journal
from adwnb.journal.record import Record
from adwnb.journal.step import FEEDBACK
from adwnb.schema.state import PIPE_WORKFLOW, State

PLAN_FILE = "plan.md"


def state_of(journal: Journal, worktree: Path) -> State:
    record, start = journal.record, journal.record.start
    status, reason, step = record.standing
    return State(
        run_id=journal.folder.name,
        status=status,
        reason=reason,
        phase=step.name if step else None,
        task=start.task,
        workflow=start.workflow,
        issue_number=start.issue_number,
        issue_class=latest_text(record, "issue_class"),
        branch_name=start.branch_name,
        worktree=str(worktree),
        plan_file=str(journal.folder / PLAN_FILE) if latest_text(record, "plan") else None,
        cost_usd=record.cost_usd,
        pull_request_url=record.pull_request.url if record.pull_request else None,
    )


def way_on(journal: Journal) -> str:
    """What a person goes on with, once they have decided."""
    record, run_id = journal.record, journal.folder.name
    if any(step.key == FEEDBACK for step in record.top) and (step := record.standing[2]) and step.aside:
        return f"`adwnb feedback {run_id}`"
    return "the same commands again" if record.start.workflow == PIPE_WORKFLOW else f"`adwnb resume {run_id}`"


def latest_text(record: Record, field: str) -> str | None:
    """That field of the latest live result that has it."""
    for step in sorted(record.live, key=lambda step: step.ended_at, reverse=True):
        result = step.end.result if step.end else None
        if result and result.model and isinstance(result.value, dict) and isinstance(result.value.get(field), str):
            return str(result.value[field])
    return None


def write_state(journal: Journal, worktree: Path) -> None:
    replace_file(journal.folder / "state.json", state_of(journal, worktree).model_dump_json(indent=2) + "\n")


def write_plan(journal: Journal, plan: str | None = None) -> None:
    if plan := plan or latest_text(journal.record, "plan"):
        replace_file(journal.folder / PLAN_FILE, plan.rstrip() + "\n")
    else:
        (journal.folder / PLAN_FILE).unlink(missing_ok=True)
