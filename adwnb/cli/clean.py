"""`adwnb clean`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from adwnb.cli.options import HERE, Json, Repo
from adwnb.journal.runs import newest_first, open_journal
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import AdwnbError
from adwnb.schema.text import printable
from adwnb.workspace.repository import Repository


def clean(
    run_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="One run; otherwise all finished ones.")] = None,
    repo: Repo = HERE,
    force: Annotated[bool, typer.Option("--force", help="Drop unmerged work and hand edits too.")] = False,
    journals: Annotated[bool, typer.Option("--journals", help="Delete the runs' history too.")] = False,
    as_json: Json = False,
) -> None:
    """Remove the worktrees, refs and merged branches of finished runs, and say what is kept."""
    from adwnb.engine.cleaning import Cleaned, clean_run
    from adwnb.engine.session import Session

    repository = Repository.find(repo)
    runs, report = runs_folder(repository.root), []
    for name in [run_id] if run_id else [start.run_id for start in newest_first(runs)]:
        try:
            session = Session(repository, open_journal(runs, name))
            report.append(clean_run(session, force=force, journal=journals, named=bool(run_id)))
        except (AdwnbError, OSError) as error:
            if run_id:
                raise
            report.append(Cleaned(name, kept=[f"what is left: {error}"]))
    if as_json:
        print(json.dumps([asdict(done) for done in report]))
        return
    lines = []
    for done in report:
        lines += [f"{done.run_id}: removed {', '.join(done.removed)}"] if done.removed else []
        lines += [f"{done.run_id}: kept {what}" for what in done.kept]
    print(printable("\n".join(lines) or "Nothing to clean."))
