"""`approve`, `revise` and `reject`. They only record the decision; `resume` acts on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from adwnb.cli.looking import journal_of
from adwnb.cli.options import HERE, Json, Repo, RunId
from adwnb.cli.printing import print_state
from adwnb.journal.decisions import Ballot
from adwnb.journal.views import way_on
from adwnb.schema.approvals import Choice
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.text import printable

Note = Annotated[str, typer.Argument(metavar="NOTE", help="Why, or what should change.")]
Known = Annotated[list[str] | None, typer.Option(metavar="TEST", help="Let this test go on failing. Repeatable.")]


def approve(
    run_id: RunId, note: Note = "", known_failure: Known = None, repo: Repo = HERE, as_json: Json = False
) -> None:
    """Approve what a run waits on. If you have edited its plan.md, that is the plan which is approved."""
    _decide("approve", run_id, note, repo, as_json, known_failure or ())


def revise(run_id: RunId, note: Note, repo: Repo = HERE, as_json: Json = False) -> None:
    """Request changes: the note goes to the agent, and the run asks again."""
    _decide("revise", run_id, note, repo, as_json)


def reject(run_id: RunId, note: Note = "", repo: Repo = HERE, as_json: Json = False) -> None:
    """Reject what a run waits on, which ends the run."""
    _decide("reject", run_id, note, repo, as_json)


def _decide(choice: Choice, run_id: str, note: str, repo: Path, as_json: bool, known: Sequence[str] = ()) -> None:
    journal, state = journal_of(run_id, repo)
    if (request := journal.record.request) is None:
        raise UsageError(f"Run {run_id} is {state.status}, and waits for no decision.")
    for test in known:
        if test not in request.failing:
            raise UsageError(f"{test} is not among the failing tests on offer. {suggest(test, request.failing)}")
    go_on = f"Go on with {way_on(journal)}"
    ballot = Ballot.on(journal.folder, request)
    if not ballot.cast(choice, note, via="cli", known_failures=known):
        raise UsageError(f"That is decided already. {ballot.read()}. {go_on}.")
    if as_json:
        print_state(state, as_json)
    else:
        decision = ballot.read()
        edits = ", with your edits to the plan" if decision and decision.edited_plan else ""
        print(printable(f"{decision}{edits}. {go_on}."))
