"""Drafting an issue from free text, and filing it."""

from typing import Any

from pydantic import Field, field_validator

from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.github.client import GitHub
from adwnb.schema.config import Text
from adwnb.schema.envelopes import Envelope
from adwnb.schema.names import digest
from adwnb.schema.results import Result
from adwnb.schema.text import one_line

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


@phase(kind="agent", owner="planner", description="Draft an issue from free text")
def interpret_issue(ph: Phase) -> IssueDraft:
    return ph.call("/interpret_issue", ph.task, output_type=IssueDraft)


@phase(kind="code", owner="adwnb", description="File the approved issue on GitHub")
def create_issue(ph: Phase, draft: IssueDraft) -> FiledIssue:
    key = digest(ph.run.id, draft.text())[:16]
    issue = GitHub.of(ph.run.repo).create_issue(key, draft.title, draft.body, draft.labels)
    return FiledIssue(number=issue.number, url=issue.url)
