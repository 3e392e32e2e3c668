"""From free text to a filed issue, in a run of its own."""

from contextlib import suppress
from pathlib import Path

from adwnb.engine.publishing.issue_thread import DRAFTING_WORKFLOW
from adwnb.engine.run import Run
from adwnb.engine.start import start
from adwnb.github.client import GitHub
from adwnb.journal.runs import newest_first, open_journal
from adwnb.phases.approve import approve
from adwnb.phases.issue import create_issue, interpret_issue
from adwnb.schema.config import Approvals
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import Failed, Paused, Rejected
from adwnb.schema.masking import mask
from adwnb.workspace.repository import Repository


def file_issue(text: str, *, repo: Path, approvals: Approvals = "ask", new: bool = False) -> Run:
    """Draft, ask and file, as far as that goes. The run's state says how far."""
    root = Repository.find(repo).root
    GitHub.of(root)  # so that no draft is paid for which has nowhere to go
    run_id = None if new else _filed_before(root, text)
    run = start(
        text, repo=repo, run_id=run_id, workflow=DRAFTING_WORKFLOW, approvals=approvals, new=new, baseline=False
    )
    return _carried_out(run)


def resume_filing(opened: Run) -> Run:
    """Call the phases from the top, which a handle from `open_run` would add to the run instead."""
    opened.session.wants_baseline = False
    return _carried_out(Run.made_ready(opened.session))


def _carried_out(run: Run) -> Run:
    try:
        with suppress(Paused, Rejected):
            draft = approve(run, interpret_issue(run), f"File this issue in {GitHub.of(run.repo).slug}?")
            run.finish(reason=f"Filed {create_issue(run, draft).url}")
    except Failed:
        if run.state.status != "failed":
            raise
    return run


def _filed_before(root: Path, text: str) -> str | None:
    """Unlike a change, an issue is not wanted again just because HEAD has moved."""
    runs, wanted = runs_folder(root), (DRAFTING_WORKFLOW, mask(text.strip()))
    earlier = next((s.run_id for s in newest_first(runs) if (s.workflow, mask(s.task)) == wanted), None)
    return earlier if earlier and open_journal(runs, earlier).record.standing[0] == "accepted" else None
