"""`adwnb flow`: workflows that are written as JSON."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adwnb.cli import running
from adwnb.cli.options import HERE, Json, Repo
from adwnb.cli.pipe import piped_task
from adwnb.cli.printing import print_table
from adwnb.schema.config import Approvals
from adwnb.schema.errors import UsageError
from adwnb.schema.text import one_line, printable

if TYPE_CHECKING:
    from adwnb.flows.catalogue import Catalogue
    from adwnb.flows.flow import Flow
    from adwnb.flows.rules import Fault

app = typer.Typer(help="Check, save, list, compile and compose flows.", no_args_is_help=True, rich_markup_mode=None)

Reference = Annotated[str, typer.Argument(metavar="NAME|FILE", help="A flow's name, or its file.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


@app.command()
def check(
    flows: Annotated[list[str] | None, typer.Argument(help="Names and files; by default every flow.")] = None,
    repo: Repo = HERE,
    as_json: Json = True,
) -> None:
    """Print every error of each flow, as JSON. Exits 1 if there is one."""
    from adwnb.flows.catalogue import Catalogue

    catalogue = Catalogue.of(repo)
    sets = catalogue.check_sets()
    raise _reported([(flow, catalogue.faults(flow, sets)) for flow in flows or catalogue.names()])


@app.command()
def save(
    flow: Reference,
    name: Annotated[str | None, typer.Option(help="What to call it; by default its own name.")] = None,
    force: Force = False,
    repo: Repo = HERE,
    as_json: Json = True,
) -> None:
    """Check a flow, and keep it in flows/ with a line in flows/INDEX.md."""
    catalogue, checked = _checked(flow, repo, name)
    print(json.dumps({"saved": catalogue.save(checked, force=force)}))


@app.command("list")
def list_flows(repo: Repo = HERE, as_json: Json = False) -> None:
    """List the templates and the project's flows."""
    from adwnb.flows.catalogue import Catalogue, InvalidFlow

    catalogue, rows = Catalogue.of(repo), []
    for name in catalogue.names():
        try:
            description = catalogue.load(name, None).description
        except InvalidFlow:
            description = f"Not valid: see `adwnb flow check {name}`."
        source = path.relative_to(catalogue.root).as_posix() if (path := catalogue.path(name)) else "template"
        rows.append({"name": name, "source": source, "description": description})
    if as_json:
        print(json.dumps(rows))
    else:
        print_table([["NAME", "SOURCE", "DESCRIPTION"], *([one_line(cell) for cell in row.values()] for row in rows)])


@app.command()
def notebook(
    flow: Reference,
    output: Annotated[Path | None, typer.Option("--output", "--out", "-o", help="By default NAME.ipynb.")] = None,
    force: Force = False,
    repo: Repo = HERE,
    as_json: Json = True,
) -> None:
    """Compile a flow to a notebook, one cell a step."""
    from adwnb.flows.notebook import notebook_of
    from adwnb.journal.files import replace_file

    _, checked = _checked(flow, repo)
    path, text = output or Path(f"{checked.name}.ipynb"), notebook_of(checked)
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name the notebook's file.")
    if path.exists() and not force and path.read_bytes() != text.encode():
        raise UsageError(f"{path} exists and differs. Name another with --output, or replace it with --force.")
    replace_file(path, text)
    print(json.dumps({"notebook": str(path)}))


@app.command()
def compose(
    task: Annotated[str, typer.Argument(help="What should be done, or - to read it from standard input.")],
    run: Annotated[bool, typer.Option("--run", help="Then run the flow on the task.")] = False,
    new: Annotated[bool, typer.Option("--new", help="Ask again, even if this task has its answer.")] = False,
    approvals: Annotated[Approvals, typer.Option(help="For --run: ask a person, or pass on record.")] = "ask",
    repo: Repo = HERE,
    as_json: Json = False,
) -> None:
    """Have an agent pick the flow for a task, or write a new one."""
    from adwnb.flows.compose import compose

    task = piped_task() if task == "-" else task
    chosen = compose(task, repo, new=new)
    if not as_json:
        print(printable(str(chosen)), flush=True)
    elif not run:
        print(json.dumps(chosen.model_dump(include={"type", "flow", "why", "definition"})))
    if run:
        running.run(task, workflow=chosen.flow, repo=repo, new=new, approvals=approvals, as_json=as_json)


def _checked(flow: str, repo: Path, renamed: str | None = None) -> "tuple[Catalogue, Flow]":
    """A flow with errors ends the command as `flow check` would."""
    from adwnb.flows.catalogue import Catalogue, InvalidFlow

    catalogue = Catalogue.of(repo)
    try:
        return catalogue, catalogue.load(flow, catalogue.check_sets(), renamed=renamed)
    except InvalidFlow as invalid:
        raise _reported([(flow, invalid.faults)]) from None


def _reported(results: "list[tuple[str, list[Fault]]]") -> typer.Exit:
    ok = not any(faults for _, faults in results)
    listed = [{"flow": flow, "errors": [fault.as_json() for fault in faults]} for flow, faults in results]
    print(json.dumps({"ok": ok, "results": listed}))
    return typer.Exit(0 if ok else 1)
