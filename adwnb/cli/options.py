"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from adwnb.schema.config import Approvals

RunId = Annotated[str, typer.Argument(metavar="ID", help="A run's id, as `adwnb status` lists it.")]
Repo = Annotated[Path, typer.Option(metavar="DIR", help="The git repository.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
HERE = Path()
Asking = Annotated[Approvals, typer.Option(help="Whether approvals ask a person, or pass on record.")]
Workflow = Annotated[str, typer.Option(metavar="NAME|PATH", help="The notebook or flow to run.")]
New = Annotated[bool, typer.Option("--new", help="Start another run, even if this task has one.")]
