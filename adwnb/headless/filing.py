"""From free text to a filed issue, in a run of its own."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from adwnb.engine.decorator import phase
from adwnb.engine.issue_thread import DRAFTING_WORKFLOW
from adwnb.engine.phase import Phase
from adwnb.engine.run import Run
from adwnb.engine.start import start
from adwnb.github.client import GitHub
from adwnb.journal.runs import newest_first, open_journal
from adwnb.phases.approve import approve
from adwnb.schema.base import digest
from adwnb.schema.config import Approvals, Text
from adwnb.schema.config_file import runs_folder
from adwnb.schema.envelopes import Envelope
from adwnb.schema.errors import Failed, Paused, Rejected
from adwnb.schema.masking import mask
from adwnb.schema.results import Result
from adwnb.schema.text import one_line
from adwnb.workspace.repository import Repository

_LONGEST_TITLE, _LONGEST_LABEL, _LONGEST_BODY = 256, 50, 60_000


class IssueDraft(Envelope):
    summary: str = Field(default="", description="May be left out")
    title: Text
    body: str = Field(max_length=_LONGEST_BODY, description="Markdown")
    labels: list[str] = []

    @field_validator("title")
    @classmethod
    def _as_line(cls, title: str) -> str:
        return one_line(title, _LONGEST_TITLE)

    @field_validator("labels", mode="before")
    @classmethod
    def _as_names(cls, labels: Any) -> Any:
        """Models also write "bug, ui"; a correction for that would be money wasted."""
        names = labels.split(",") if isinstance(labels, str) else labels
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            return names
        return list(dict.fromkeys(one_line(name, _LONGEST_LABEL) for name in names if name.strip()))

    def text(self) -> str:
        return f"# {self.title}\n\nLabels: {', '.join(self.labels) or 'none'}\n\n{self.body}"


class FiledIssue(Result):
    number: int
    url: str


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


@phase(kind="agent", owner="planner", description="Draft an issue from free text")
def interpret_issue(ph: Phase) -> IssueDraft:
    return ph.call("/interpret_issue", ph.task, output_type=IssueDraft)


@phase(kind="code", owner="adwnb", description="File the approved issue on GitHub")
def create_issue(ph: Phase, draft: IssueDraft) -> FiledIssue:
    key = digest(ph.run.id, draft.text())[:16]
    issue = GitHub.of(ph.run.repo).create_issue(key, draft.title, draft.body, draft.labels)
    return FiledIssue(number=issue.number, url=issue.url)


def _filed_before(root: Path, text: str) -> str | None:
    """Unlike a change, an issue is not wanted again just because HEAD has moved."""
    runs, wanted = runs_folder(root), (DRAFTING_WORKFLOW, mask(text.strip()))
    earlier = next((s.run_id for s in newest_first(runs) if (s.workflow, mask(s.task)) == wanted), None)
    return earlier if earlier and open_journal(runs, earlier).record.standing[0] == "accepted" else None
