"""A notebook's kernel has no terminal, so the process that has one asks on its behalf."""

from pathlib import Path

from adwnb.engine.publishing.issue_thread import listening
from adwnb.engine.start import open_run
from adwnb.headless.execute import resume_workflow
from adwnb.journal.decisions import Ballot
from adwnb.schema.state import State
from adwnb.ui.displays import current_display


def attend(state: State, repo: Path) -> State:
    """Put each question that the run waits on to the person who is here, if one is, and resume."""
    display = current_display()
    while state.status == "waiting" and display.attended:
        run = open_run(state.run_id, repo)
        if (request := run.request) is None:
            break
        ballot = Ballot.on(run.folder, request)
        with listening(run.session, request):
            display.ask(request, ballot)
        if ballot.read() is None:
            break
        state = resume_workflow(run.id, repo=repo)
    return state
