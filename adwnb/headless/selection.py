"""What `adwnb run` executes. A run of a flow keeps that flow, whatever has become of its file."""

from dataclasses import dataclass
from pathlib import Path

from adwnb.github.reference import has_task
from adwnb.headless.notebooks import Workflow, find_workflow, flow_source, workflow_of
from adwnb.journal.runs import newest_first, open_journal
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError
from adwnb.schema.events import RunHeading
from adwnb.schema.state import ENDED
from adwnb.ui.displays import current_display


@dataclass(frozen=True)
class Selection:
    workflow: Workflow
    run_id: str | None
    new: bool


def select(task: str, reference: str, root: Path, *, run_id: str | None, new: bool, dry_run: bool) -> Selection:
    runs, found = runs_folder(root), _found(reference, root)
    name = found.name if isinstance(found, Workflow) else reference

    def is_meant(start: RunHeading) -> bool:
        if not has_task(start, task) or start.dry_run != dry_run or start.parent:
            return False
        source = flow_source(runs / start.run_id)
        return bool(source) and run_id in (None, start.run_id) and (source == reference or start.workflow == name)

    may_be_flow = isinstance(found, UsageError) or found.source
    if may_be_flow and not new and (start := next(filter(is_meant, newest_first(runs)), None)):
        kept = workflow_of(runs / start.run_id, start.workflow, root)
        changed = isinstance(found, UsageError) or found.flow != kept.flow
        if run_id or open_journal(runs, start.run_id).record.standing[0] not in ENDED:
            if changed:
                text = f"The flow {reference} has changed, and run {start.run_id} keeps its own copy."
                current_display().notice(text, "warning")
            return Selection(kept, start.run_id, new=False)
        new = changed
    if isinstance(found, UsageError):
        raise found
    return Selection(found, run_id, new)


def _found(reference: str, root: Path) -> Workflow | UsageError:
    """A flow that is gone or broken is no error while a run has its copy."""
    try:
        return find_workflow(reference, root)
    except UsageError as error:
        return error
