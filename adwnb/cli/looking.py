"""`status` and `diff`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from adwnb.cli.options import HERE, Json, Repo, RunId
from adwnb.cli.printing import print_state, print_table
from adwnb.engine.known_secrets import learn_secrets
from adwnb.journal.journal import Journal
from adwnb.journal.runs import newest_first, open_journal
from adwnb.journal.views import state_of
from adwnb.schema.approvals import Request
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError
from adwnb.schema.state import State
from adwnb.schema.text import printable, title
from adwnb.schema.wording import money
from adwnb.workspace.places import worktree_path
from adwnb.workspace.repository import Repository

_LISTED = 20


def status(
    run_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="One run; otherwise the newest.")] = None,
    repo: Repo = HERE,
    every: Annotated[bool, typer.Option("--all", help=f"List all runs, not the newest {_LISTED}.")] = False,
    as_json: Json = False,
) -> None:
    """Show where runs stand, and what one waits on."""
    if run_id is None:
        _list_runs(Repository.find(repo).root, as_json, None if every or as_json else _LISTED)
        return
    journal, state = journal_of(run_id, repo)
    print_state(state, as_json)
    if not as_json and (request := journal.record.request):
        print(printable(f"\n{_asked(request)}"))


def diff(run_id: RunId, repo: Repo = HERE, as_json: Json = False) -> None:
    """Show a run's whole change."""
    from adwnb.engine.start import open_run
    from adwnb.ui.terminal import print_diff

    text = open_run(run_id, repo).diff()
    if as_json:
        print(json.dumps({"run_id": run_id, "diff": text}))
    else:
        print_diff(text)


def journal_of(run_id: str, repo: Path) -> tuple[Journal, State]:
    repository = Repository.find(repo)
    learn_secrets(repository)  # a note or an edited plan may hold one
    return _read(repository.root, run_id)


def _asked(request: Request) -> str:
    parts = [request.text]
    if request.subject == "diff":
        parts.append(f"`adwnb diff {request.run_id}` shows the change.")
    if request.failing:
        offer = f"`adwnb approve {request.run_id} --known-failure TEST` lets one go on failing:"
        heading = f"These tests fail on the base commit, and count as part of the task.\n{offer}"
        parts.append("\n  ".join([heading, *request.failing]))
    return "\n\n".join(filter(None, parts))


def _read(root: Path, run_id: str) -> tuple[Journal, State]:
    journal = open_journal(runs_folder(root), run_id)
    return journal, state_of(journal, worktree_path(root, run_id))


def _list_runs(root: Path, as_json: bool, most: int | None) -> None:
    starts, states = newest_first(runs_folder(root)), []
    for start in starts[:most]:
        try:
            states.append(_read(root, start.run_id)[1])
        except UsageError as error:
            print(f"adwnb: {error}", file=sys.stderr)
    if as_json:
        print(json.dumps([state.model_dump() for state in states]))
    elif not states:
        print('No runs yet. Start one with `adwnb run "TASK"`.')
    else:
        rows = [[s.run_id, s.status, s.phase or "", money(s.cost_usd), title(s.task, 60)] for s in states]
        print_table([["RUN", "STATUS", "PHASE", "COST", "TASK"], *rows])
        if most and len(starts) > most:
            print(f"and {len(starts) - most:,} older ones: --all lists them.")
