"""`adwnb report`."""

import json
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from adwnb.cli.options import HERE, Json, Repo
from adwnb.journal.files import replace_file
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError
from adwnb.schema.text import printable
from adwnb.schema.wording import plural
from adwnb.workspace.places import project_home
from adwnb.workspace.repository import Repository

Folders = Annotated[list[Path] | None, typer.Argument(help="Folders of runs; by default the repository's.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write the page.")]


def report(folders: Folders = None, output: Output = None, repo: Repo = HERE, as_json: Json = False) -> None:
    """Write the history of costs, gates and fixes as one HTML file."""
    from adwnb.analysis.history import history
    from adwnb.analysis.report import report_html

    if absent := next((folder for folder in folders or () if not folder.exists()), None):
        raise UsageError(f"There is no folder {absent}. Name a folder of runs, or none for the repository's.")
    if output and output.is_dir():
        raise UsageError(f"{output} is a folder. Name a file, such as {output / 'report.html'}.")
    folders = folders or [runs_folder(Repository.find(repo).root)]
    with warnings.catch_warnings(record=True) as skipped:
        found = history(folders)
    for warning in skipped:
        print(f"adwnb: {printable(str(warning.message))}", file=sys.stderr)
    path = (output or project_home(folders[0].resolve().parent) / "report.html").resolve()  # the checkout gains no file
    replace_file(path, report_html(found))
    if as_json:
        print(json.dumps({"path": str(path), "runs": len(found.runs)}))
    else:
        print(printable(f"Wrote the report on {plural(len(found.runs), 'run')}: {path}"))
