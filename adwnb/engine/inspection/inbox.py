"""The runs that wait for a person."""

from pathlib import Path

from adwnb.engine.inspection.request_view import for_display
from adwnb.engine.known_secrets import learn_secrets
from adwnb.engine.session import Session
from adwnb.journal.decisions import Ballot
from adwnb.journal.journal import FILE_NAME, Journal
from adwnb.journal.views import way_on
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import AdwnbError
from adwnb.ui.displays import current_display
from adwnb.ui.inbox import Inbox, Waiting
from adwnb.workspace.repository import Repository


def inbox(repo: str | Path = ".") -> Inbox:
    """Every waiting run, the oldest first. In a notebook each has its buttons, and the cell does not wait for them."""
    repository = Repository.find(repo)
    learn_secrets(repository)
    found = []
    for path in runs_folder(repository.root).glob(f"*/{FILE_NAME}"):
        try:
            if b'"waiting"' in path.read_bytes():  # far cheaper than parsing each journal
                found.append(Session(repository, Journal(path.parent)))
        except (AdwnbError, OSError) as error:
            current_display().notice(f"Skipped run {path.parent.name}: {error}", "warning")
    found.sort(key=lambda session: session.record.start.at)
    return Inbox(waiting for session in found if (waiting := _waiting(session)))


def _waiting(session: Session) -> Waiting | None:
    if not (request := session.record.request):
        return None
    return Waiting(
        session.state, for_display(session, request), Ballot.on(session.folder, request), way_on(session.journal)
    )
