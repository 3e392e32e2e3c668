"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

RunId = Annotated[str, typer.Argument(metavar="ID", help="A run's id, as `adwnb status` lists it.")]
Repo = Annotated[Path, typer.Option(metavar="DIR", help="The git repository.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
HERE = Path()
