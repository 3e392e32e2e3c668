"""`batch`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from adwnb.cli.options import HERE, Asking, Json, Repo, Workflow
from adwnb.cli.printing import print_table
from adwnb.schema.errors import EXIT_CODES, exit_code_of
from adwnb.schema.masking import mask

_INTERRUPTED = 130


def batch(
    tasks: Annotated[Path | None, typer.Argument(help="A CSV or JSON Lines file with a `task` column.")] = None,
    label: Annotated[str | None, typer.Option(metavar="L", help="Take the open issues with this label.")] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Runs at a time: 4, or all a cluster takes.")] = None,
    budget: Annotated[float | None, typer.Option(metavar="USD", help="For all runs. Default: limits.usd.")] = None,
    workflow: Workflow = "sdlc",
    approvals: Asking = "ask",
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this dask cluster.")] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="Under another name, the same tasks are new runs.")] = "",
    repo: Repo = HERE,
    as_json: Json = False,
) -> None:
    """Run many tasks, each in its own notebook. Run it again to finish what is left.

    Exits 0 if all are accepted; else 3 if any failed or did not run, 1 if any was rejected, 75 if the rest wait.
    """
    from adwnb.headless.batch.running import Batch
    from adwnb.headless.batch.summary import headline, table

    whole = Batch(tasks, label=label, repo=repo, workflow=workflow, approvals=approvals, budget=budget, name=name)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        whole.run(jobs, scheduler)
        codes = {exit_code_of(row.status) for row in whole.rows}
        code = next((EXIT_CODES[worst] for worst in ("failed", "rejected", "waiting") if EXIT_CODES[worst] in codes), 0)
    except KeyboardInterrupt:
        print("Interrupted. The same command finishes what is left.", file=sys.stderr)
        code = _INTERRUPTED
    if as_json:
        print(mask(f"[{','.join(row.model_dump_json() for row in whole.rows)}]"))
    else:
        print_table(table(whole.rows) if whole.rows else [])
        print(headline(whole.rows))
    raise typer.Exit(code)
