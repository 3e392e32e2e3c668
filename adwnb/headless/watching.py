"""One look at a repository's labelled issues and at the runs that they have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from adwnb.engine.publishing.issue_comments import PROGRESS_KEY
from adwnb.engine.publishing.issue_thread import IssueThread, has_thread
from adwnb.engine.session import Session
from adwnb.github.client import GitHub
from adwnb.headless.execute import resume_workflow, run_workflow
from adwnb.journal.decisions import Ballot
from adwnb.journal.files import replace_file
from adwnb.journal.runs import lab_notebook, newest_first, open_journal
from adwnb.schema.config import Approvals
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import AdwnbError
from adwnb.schema.state import ENDED, PIPE_WORKFLOW, State
from adwnb.ui.displays import current_display
from adwnb.workspace.places import project_home
from adwnb.workspace.repository import Repository

MOST_RETRIES = 3
Job = Callable[[], State | None]


def run_id_of(number: int) -> str:
    return f"issue-{number}"


@dataclass
class Watcher:
    repository: Repository
    github: GitHub
    label: str
    workflow: str
    approvals: Approvals
    _taken_elsewhere: set[int] = field(default_factory=set)

    @property
    def _runs(self) -> Path:
        return runs_folder(self.repository.root)

    def poll(self) -> Iterator[State | AdwnbError]:
        """The state of each run that it worked on, and each error, none of which stops the rest."""
        for start in reversed(newest_first(self._runs)):
            if has_thread(start) and start.issue_number:
                yield from self._alone(start.issue_number, partial(self._tend, start.run_id, start.issue_number))
        try:
            issues = self.github.issues(self.label)
        except AdwnbError as error:
            yield error
            return
        known = self._issues_with_runs() | self._taken_elsewhere
        for number in sorted({issue.number for issue in issues if not issue.is_pull_request} - known):
            yield from self._alone(number, partial(self._claim, number))

    def _alone(self, number: int, job: Job) -> Iterator[State | AdwnbError]:
        """Do the job, unless another watcher is at work on the issue. The lock ends with its process."""
        try:
            with FileLock(project_home(self.repository.root) / "watch" / f"{number}.lock", timeout=0):
                state = job()
        except Timeout:
            return
        except AdwnbError as error:
            yield type(error)(f"Issue #{number}: {error}")
        except Exception as error:  # a watcher outlives whatever one issue does to it
            yield AdwnbError(f"Issue #{number}: {type(error).__name__}: {error}")
        else:
            yield from [state] if state else []

    def _issues_with_runs(self) -> set[int | None]:
        return {start.issue_number for start in newest_first(self._runs) if has_thread(start)}

    def _claim(self, number: int) -> State | None:
        """A run posts its progress comment as it begins, which is the claim that other machines see."""
        if number in self._issues_with_runs():  # another watcher may have come and gone since the listing
            return None
        if any(comment.key == PROGRESS_KEY for comment in self.github.comments(number)):
            self._taken_elsewhere.add(number)
            current_display().notice(
                f"Issue #{number} has a run that is not here. Delete its progress comment to start anew."
            )
            return None
        return run_workflow(
            f"#{number}",
            repo=self.repository.root,
            workflow=self.workflow,
            run_id=run_id_of(number),
            approvals=self.approvals,
        )

    def _tend(self, run_id: str, number: int) -> State | None:
        session = Session(self.repository, open_journal(self._runs, run_id))
        record, thread = session.record, IssueThread(session)
        is_mine = run_id == run_id_of(number)
        if request := record.request:
            thread.take_up(request)
            due = Ballot(session.folder, request.id).read() is not None
        elif is_mine:
            due = record.standing[0] not in ENDED and _retries(session) < MOST_RETRIES
        else:
            return None
        if not due:
            thread.publish()  # what an outage held back
            return None
        # A person drives these, and finds the decision when they go on.
        if lab_notebook(session.folder) or record.start.workflow == PIPE_WORKFLOW:
            return None
        if _retries(session) >= MOST_RETRIES or self.github.issue(number).state != "open":
            return None
        tried = _retries(session) + 1
        replace_file(_retries_file(session), str(tried))
        return resume_workflow(run_id, repo=self.repository.root)


def _retries(session: Session) -> int:
    path = _retries_file(session)
    return int(path.read_text(encoding="utf-8")) if path.exists() else 0


def _retries_file(session: Session) -> Path:
    """Counted at each point of the run, so that one which gets further starts again from none."""
    point = sum(bool(step.end) + bool(step.request) + 2 * len(step.decisions) for step in session.record.steps.values())
    return session.folder / "github" / f"resumed-at-{point}"
