"""`run` and `resume`."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from adwnb.cli.looking import journal_of
from adwnb.cli.options import HERE, Asking, Json, New, Repo, RunId, Workflow
from adwnb.cli.pipe import piped_task
from adwnb.cli.printing import print_state
from adwnb.schema.config import Approvals
from adwnb.schema.errors import UsageError, exit_code_of
from adwnb.schema.state import PIPE_WORKFLOW, State


def run(
    task: Annotated[
        str, typer.Argument(help="What should be done, an issue's number or URL, or - for standard input.")
    ],
    workflow: Workflow = "sdlc",
    repo: Repo = HERE,
    run_id: Annotated[str | None, typer.Option(metavar="ID", help="Name the run, or take up that one.")] = None,
    new: New = False,
    with_changes: Annotated[bool, typer.Option("--with-changes", help="Bring uncommitted files along.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what the agent would do; change nothing.")] = False,
    pr: Annotated[bool, typer.Option("--pr", help="Push and open a pull request, as for an issue.")] = False,
    approvals: Asking = "ask",
    as_json: Json = False,
) -> None:
    """Take a task to a tested, reviewed branch.

    Exits 0 accepted, 1 rejected, 2 bad usage, 3 failed, 75 waiting for a person.
    """
    from adwnb.headless.execute import run_workflow

    state = run_workflow(
        piped_task() if task == "-" else task,
        repo=repo,
        workflow=workflow,
        run_id=run_id,
        approvals=approvals,
        new=new,
        with_changes=with_changes,
        dry_run=dry_run,
        pull_request=pr,
    )
    _conclude(state, repo, as_json)


def resume(
    run_id: RunId,
    repo: Repo = HERE,
    reload_config: Annotated[bool, typer.Option("--reload-config", help="Take up changed settings.")] = False,
    approvals: Annotated[Approvals | None, typer.Option(help="Whether approvals ask, from here on.")] = None,
    as_json: Json = False,
) -> None:
    """Go on with a run that waits or has failed. Nothing that is finished is paid for again."""
    from adwnb.engine.settings import reload_config as reload_settings
    from adwnb.engine.start import open_run
    from adwnb.headless.execute import resume_workflow

    if journal_of(run_id, repo)[1].workflow == PIPE_WORKFLOW:
        if not reload_config:
            raise UsageError(f"Run {run_id} has no notebook. Run its `adwnb phase` or `adwnb command` line again.")
        reload_settings(open_run(run_id, repo).session)
        print_state(journal_of(run_id, repo)[1], as_json)
        return
    _conclude(resume_workflow(run_id, repo=repo, approvals=approvals, reload=reload_config), repo, as_json)


def _conclude(state: State, repo: Path, as_json: bool) -> NoReturn:
    from adwnb.headless.attended import attend

    state = attend(state, repo)
    print_state(state, as_json)
    raise typer.Exit(exit_code_of(state.status))
