"""The commands, and how their errors end the process."""

import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from adwnb.cli import batch, clean, deciding, doctor, flow, init, issues, looking, phase, report, running
from adwnb.cli.feedback import feedback
from adwnb.cli.options import HERE, Repo
from adwnb.cli.printing import complain
from adwnb.schema.errors import AdwnbError

app = typer.Typer(
    help="Take a task to a tested, reviewed branch, with coding agents doing the writing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    running.run,
    running.resume,
    feedback,
    batch.batch,
    issues.issue,
    issues.watch,
    phase.phase,
    phase.command,
    deciding.approve,
    deciding.revise,
    deciding.reject,
    looking.status,
    looking.diff,
    report.report,
    init.init,
    doctor.doctor,
    clean.clean,
):
    app.command()(_command)
app.add_typer(flow.app, name="flow")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    notebook: Annotated[str, typer.Argument(help="A bundled notebook's name, or a notebook's path.")] = "sdlc",
    repo: Repo = HERE,
    run_id: Annotated[str | None, typer.Option(metavar="ID", help="Open the notebook on this run.")] = None,
) -> None:
    """Open JupyterLab on your own copy of a notebook. Other options go to JupyterLab."""
    from adwnb.cli.lab import lab

    passed = context.args
    if notebook.startswith("-"):  # with no notebook named, the first of JupyterLab's options lands here
        notebook, passed = "sdlc", [notebook, *passed]
    raise typer.Exit(lab(notebook, repo, run_id, passed))


@app.command()
def demo(folder: Annotated[Path | None, typer.Argument(help="Where to make the demo's repository.")] = None) -> None:
    """Make a small repository with a bug, and have it fixed."""
    from adwnb.cli.demo import demo

    raise typer.Exit(demo(folder))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (AdwnbError, OSError) as error:
        sys.exit(complain(error))
    finally:
        gc.freeze()  # or the collector walks all that was imported, several times, before the process can exit
