"""Keeping a run's issue up to date, and taking up the decisions that are made there."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from adwnb.engine.inspection.request_view import for_display
from adwnb.engine.publishing import issue_comments
from adwnb.engine.session import Session
from adwnb.github.client import GitHub
from adwnb.journal.decisions import Ballot
from adwnb.journal.files import replace_file
from adwnb.schema.approvals import Request
from adwnb.schema.errors import AdwnbError
from adwnb.schema.events import RunHeading
from adwnb.schema.names import digest

DRAFTING_WORKFLOW = "interpret_issue"
POLL_SECONDS = 15.0
_QUIET_SECONDS = 60.0
_failed_at: dict[Path, float] = {}


def has_thread(start: RunHeading) -> bool:
    """Forks, dry runs and runs that only prepare another have nothing to say on the issue."""
    aside = start.parent or start.dry_run or start.workflow in ("compose", DRAFTING_WORKFLOW)
    return bool(start.issue_number) and not aside


class IssueThread:
    """The run's folder notes what has been sent, so that nothing is sent twice. GitHub's errors are raised."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._number = session.record.start.issue_number or 0

    @cached_property
    def _github(self) -> GitHub:
        return GitHub.of(self._session.repository.root)

    def publish(self) -> None:
        """Post the run's progress, and what it waits on."""
        self._send(issue_comments.PROGRESS_KEY, issue_comments.progress_text(self._session.state))
        request = self._session.record.request
        if request and not (self._ballot(request).read() or self._note(self._key(request)).exists()):
            self._post(request)

    def take_up(self, request: Request) -> None:
        """Cast the first answer from someone with write access, if there is one."""
        ballot, key = self._ballot(request), self._key(request)
        if ballot.read() or not self._note(key).exists():
            return
        comments = self._github.comments(self._number)
        if all(comment.key != key for comment in comments):  # someone deleted it, so `publish` posts it again
            self._note(key).unlink(missing_ok=True)
        for comment, choice, note in issue_comments.answers(comments, key):
            if self._github.can_write(comment.author):
                ballot.cast(choice, note, via=f"github comment {comment.id}", by=comment.author)
                return

    def _post(self, request: Request) -> None:
        text = issue_comments.request_text(for_display(self._session, request))
        self._send(self._key(request), text)

    def _send(self, key: str, text: str) -> None:
        note = self._note(key)
        if not (note.exists() and note.read_text(encoding="utf-8") == digest(text)):
            self._github.upsert_comment(self._number, key, text)
            replace_file(note, digest(text))

    def _ballot(self, request: Request) -> Ballot:
        # Not `Ballot.on`: an edit of plan.md here is nothing that the person on GitHub has seen.
        return Ballot(self._session.folder, request.id)

    def _key(self, request: Request) -> str:
        """A lost run and its successor may have the same id."""
        began = self._session.record.start.at.isoformat()
        return issue_comments.REQUEST_KEY + digest(self._session.run_id, began, request.id)[:16]

    def _note(self, key: str) -> Path:
        return self._session.folder / "github" / key


def announce(session: Session) -> None:
    """A new run says at once that it has the issue."""
    if not session.record.steps:
        publish(session)


def publish(session: Session) -> None:
    """Never fails the run. After an outage, only a run that has come to a halt tries again at once."""
    if not (_failed_lately(session) and session.record.standing[0] == "running"):
        _attempt(session, IssueThread.publish)


def take_up(session: Session, request: Request) -> None:
    _attempt(session, lambda thread: thread.take_up(request))


@contextmanager
def listening(session: Session, request: Request) -> Iterator[None]:
    """Take up a decision from GitHub while a prompt or a cell waits, which then sees it as any other."""
    over = threading.Event()

    def listen() -> None:
        thread = IssueThread(session)
        while not over.wait(POLL_SECONDS):
            with suppress(AdwnbError, OSError):
                thread.take_up(request)

    if has_thread(session.record.start):
        threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _attempt(session: Session, action: Callable[[IssueThread], None]) -> None:
    if not has_thread(session.record.start):
        return
    try:
        action(IssueThread(session))
    except Exception as error:  # whatever a proxy or an outage answers with
        if not _failed_lately(session):
            session.notice(
                f"The run goes on without its issue, #{session.record.start.issue_number}: {error}", "warning"
            )
        _failed_at[session.folder] = time.monotonic()


def _failed_lately(session: Session) -> bool:
    return session.folder in _failed_at and time.monotonic() - _failed_at[session.folder] < _QUIET_SECONDS
