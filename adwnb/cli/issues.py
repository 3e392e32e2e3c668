"""`issue` and `watch`."""

import json
import sys
import time
from typing import Annotated

import typer

from adwnb.cli.options import HERE, Asking, Json, Repo, Workflow
from adwnb.cli.pipe import piped_task
from adwnb.cli.printing import print_state
from adwnb.schema.errors import AdwnbError, Failed, UsageError, exit_code_of
from adwnb.schema.state import State
from adwnb.schema.text import printable
from adwnb.workspace.repository import Repository


def issue(
    text: Annotated[str, typer.Argument(help="What is wrong or wanted, or - to read it from standard input.")],
    repo: Repo = HERE,
    new: Annotated[bool, typer.Option("--new", help="Draft another issue, even if this text has one.")] = False,
    approvals: Asking = "ask",
    as_json: Json = False,
) -> None:
    """Have an agent draft a GitHub issue, and file it once a person approves.

    Exits 0 filed, 1 rejected, 2 bad usage, 3 failed, 75 waiting for a person.
    """
    from adwnb.headless.filing import file_issue
    from adwnb.phases.issue import FiledIssue

    run = file_issue(piped_task() if text == "-" else text, repo=repo, approvals=approvals, new=new)
    state, filed = run.state, run.session.record.latest(FiledIssue)
    if as_json:
        facts = {"issue_number": filed.number, "issue_url": filed.url} if filed else {}
        print(json.dumps(state.model_dump() | facts))
    else:
        draft = f"{request.text}\n\n" if (request := run.request) else ""
        print(printable(f"{draft}Run {run.id}: {state.status}. {state.reason}"))
    raise typer.Exit(exit_code_of(state.status))


def watch(
    label: Annotated[str, typer.Option(metavar="L", help="Work on the open issues that have this label.")],
    once: Annotated[bool, typer.Option("--once", help="Look once, do what there is to do, and exit.")] = False,
    interval: Annotated[float, typer.Option(metavar="S", min=0.1, max=86_400, help="Seconds between looks.")] = 60,
    workflow: Workflow = "sdlc",
    approvals: Asking = "ask",
    repo: Repo = HERE,
    as_json: Json = False,
) -> None:
    """Start a run for each labelled issue, and resume those that have been decided or cut short.

    With --once it exits 0, also if runs wait or are rejected; 2 for bad usage; 3 if GitHub or a run failed.
    """
    from adwnb.engine.known_secrets import learn_secrets
    from adwnb.github.client import GitHub
    from adwnb.headless.notebooks import find_workflow
    from adwnb.headless.watching import Watcher

    if not label.strip():
        raise UsageError("The label is empty. Name the one that marks issues for adwnb.")
    repository = Repository.find(repo)
    learn_secrets(repository)
    find_workflow(workflow, repository.root).require_runnable()
    watcher = Watcher(repository, GitHub.of(repository.root), label.strip(), workflow, approvals)
    print(printable(f"Looking at the issues of {watcher.github.slug} with the label {label}."), file=sys.stderr)
    while True:
        codes = [_report(outcome, as_json) for outcome in watcher.poll()]
        if once:
            raise typer.Exit(max(codes, default=0))
        time.sleep(interval)


def _report(outcome: State | AdwnbError, as_json: bool) -> int:
    if isinstance(outcome, AdwnbError):
        print(f"adwnb: {printable(str(outcome))}", file=sys.stderr)
        return outcome.exit_code if isinstance(outcome, UsageError) else Failed.exit_code
    print_state(outcome, as_json)
    sys.stdout.flush()
    return Failed.exit_code if outcome.status == "failed" else 0
