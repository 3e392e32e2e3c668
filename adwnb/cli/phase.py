"""`phase` and `command`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from adwnb.cli.options import HERE, Json, New, Repo
from adwnb.cli.pipe import Handover, hand_over, piped_task, receive
from adwnb.cli.printing import tell
from adwnb.schema.config import Approvals
from adwnb.schema.envelopes import ANALYSES
from adwnb.schema.errors import UsageError, suggest

_TAKE_A_TASK = ("classify", "analyze", "plan", "build")
_TAKE_A_SET = ("check", "verify")
_PHASES = (*_TAKE_A_TASK, *_TAKE_A_SET, "approve", "review", "document", "ship", "finish")

InRun = Annotated[str | None, typer.Option(metavar="ID", help="Work in this run, or give a new one this name.")]
Model = Annotated[str | None, typer.Option(metavar="M", help="A tier or a model's name.")]
Instructions = Annotated[str | None, typer.Option(metavar="TEXT", help="Notes for the agent.")]
Redo = Annotated[bool, typer.Option("--redo", help="Go back to where this began, and do it again.")]


def phase(
    name: Annotated[str, typer.Argument(metavar="PHASE", help=f"One of: {', '.join(_PHASES)}.")],
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="[TASK|SET|plan|diff]",
            help="The task, for the first command. A check set. For approve, plan or diff.",
        ),
    ] = None,
    repo: Annotated[Path | None, typer.Option(metavar="DIR", help="The git repository, if it is not piped.")] = None,
    run_id: InRun = None,
    model: Model = None,
    instructions: Instructions = None,
    variant: Annotated[str | None, typer.Option(help=f"For analyze: {', '.join(ANALYSES)}.")] = None,
    approvals: Annotated[Approvals | None, typer.Option(help="Whether approvals ask, from here on.")] = None,
    redo: Redo = False,
    new: New = False,
    as_json: Json = False,
) -> None:
    """Run one phase, and hand the run's state to the next.

    adwnb phase plan TASK | adwnb phase build | adwnb phase verify

    Exits 0 done, 1 rejected, 2 bad usage, 3 failed, 75 waiting for a person. All but 0 stop what follows.
    """

    def work() -> tuple[Handover, str]:
        task, about = _task_and_subject(name, subject, variant)
        if new and task is None:
            raise UsageError("--new goes with a task, on the first command.")
        from adwnb.cli.stages import Stage  # before the wait for input, so that it overlaps the command before

        if task is not None:
            stage = Stage.on_task(piped_task() if task == "-" else task, repo or HERE, run_id, approvals, new=new)
            return stage.phase(name, about, _options(model, instructions, redo))
        before = receive(required=not run_id) or Handover(run_id=run_id)
        if before.code:
            tell(f"{name}: not run, since the command before it ended with exit code {before.code}.")
            return before, before.error or before.reason
        if run_id and run_id != before.run_id:
            raise UsageError(f"--run-id is {run_id}, but run {before.run_id} is piped in. Leave one out.")
        stage = Stage.in_run(
            str(before.run_id), repo or Path(before.repo or HERE), approvals or before.approvals, before.step
        )
        return stage.phase(name, about, _options(model, instructions, redo))

    hand_over(work, as_json)


def command(
    name: Annotated[str, typer.Argument(metavar="/NAME", help="A slash command: the project's or a built-in one.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARGS]...", help="Its $1, $2, ...")] = None,
    repo: Repo = HERE,
    run_id: InRun = None,
    model: Model = None,
    instructions: Instructions = None,
    redo: Redo = False,
    new: New = False,
    as_json: Json = False,
) -> None:
    """Run one slash command in a run, and print its envelope and where any change is."""

    def work() -> tuple[Handover, str]:
        from adwnb.cli.stages import Stage

        slashed, words = f"/{name.lstrip('/')}", [_text(word) for word in arguments or ()]
        stage = Stage.for_command(slashed, " ".join([slashed, *words]), repo, run_id, new=new)
        return stage.command(slashed, words, _options(model, instructions, redo))

    hand_over(work, as_json)


def _task_and_subject(name: str, word: str | None, variant: str | None) -> tuple[str | None, str | None]:
    if name not in _PHASES:
        raise UsageError(f"There is no phase {name!r}. {suggest(name, _PHASES)}")
    if variant and name != "analyze":
        raise UsageError(f"--variant is for analyze, not for {name}.")
    if variant and variant not in ANALYSES:
        raise UsageError(f"There is no analysis {variant!r}. {suggest(variant, ANALYSES)}")
    if name == "approve" and word not in (None, "plan", "diff"):
        raise UsageError(f"approve takes plan or diff, not {word!r}. A run is named with --run-id.")
    if name in (*_TAKE_A_SET, "approve") or (name == "analyze" and word in ANALYSES and not variant):
        return None, word
    if word is not None and name not in _TAKE_A_TASK:
        raise UsageError(f"{name} takes no task. Pipe `adwnb phase` into it, or give --run-id.")
    return word, variant


def _options(model: str | None, instructions: str | None, redo: bool) -> dict[str, Any]:
    return {"model": model, "instructions": instructions and _text(instructions), "redo": redo}


def _text(argument: str) -> str:
    return argument.encode(errors="replace").decode()
