"""Starting a run, or finding the one to go on with."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, get_args

from adwnb.agents.builtin import BuiltinBackend
from adwnb.agents.commands import Commands
from adwnb.agents.functions import by_name
from adwnb.engine.calls.toolset import check_policies
from adwnb.engine.known_secrets import learn_secrets
from adwnb.engine.opening import Opening
from adwnb.engine.portable import unpack
from adwnb.engine.publishing.pull_request import require_github, want_pull_request
from adwnb.engine.run import Run
from adwnb.engine.session import Session
from adwnb.engine.settings import changed_config, reload_config
from adwnb.github.reference import reference_in
from adwnb.journal.runs import checked_run_id, note_lab_notebook, open_journal
from adwnb.schema.config import Approvals
from adwnb.schema.config_file import runs_folder
from adwnb.schema.errors import UsageError
from adwnb.schema.masking import mask
from adwnb.ui.kernel import current_notebook
from adwnb.workspace.repository import Repository

LONGEST_TASK = 500_000


def start(
    task: str | int,
    *,
    repo: str | Path = ".",
    run_id: str | None = None,
    workflow: str = "sdlc",
    approvals: Approvals = "ask",
    new: bool = False,
    with_changes: bool = False,
    requires: Sequence[str] = (),
    dry_run: bool = False,
    baseline: bool = True,
    tools: Sequence[Callable[..., Any]] | None = (),
    pull_request: bool = False,
) -> Run:
    """Start a run on `task`, or go on with the newest one of this task and workflow.

    That one is taken if it is unfinished or began at the present HEAD, unless `new` is set. `with_changes` brings
    along what is not committed. `requires` names slash commands that must exist. A `dry_run` shows what the
    agent would do, and changes nothing. `tools` are functions that agents may call; None leaves them to a notebook.
    A run that only investigates can do without the `baseline`, which is the checks' result on the base commit.
    A task such as `12`, `#12` or a URL is that GitHub issue, and ends in a pull request. `pull_request` asks for one
    for any task.
    """
    text, repository = _checked_task(task), Repository.find(repo)
    learn_secrets(repository)
    _check_parameters(
        approvals, new=new, with_changes=with_changes, dry_run=dry_run, baseline=baseline, pull_request=pull_request
    )
    if pull_request and not reference_in(text):
        require_github(repository.root)
    functions = by_name(tools or ())
    _check_commands(repository, requires)
    run_id = None if run_id in (None, "") else checked_run_id(run_id)
    opening = Opening(repository, mask(text), workflow, approvals, with_changes, dry_run)
    session = Session(repository, opening.launched(run_id) or opening.journal(run_id, new=new), approvals)
    if opening.resumed:
        _take_up(session)
    if pull_request:
        want_pull_request(session)
    session.functions, session.wants_baseline = functions, baseline
    if tools is not None:
        check_policies(session)
    if notebook := current_notebook():
        note_lab_notebook(session.folder, notebook)
    with _warming_up(session) if tools is not None and session.record.is_blank else nullcontext():
        return Run.made_ready(session)


def open_run(run_id: str, repo: str | Path = ".", *, tools: Sequence[Callable[..., Any]] = ()) -> Run:
    """A run as it stands. Phases called on it act on its present tree, and never rewind it."""
    repository = Repository.find(repo)
    learn_secrets(repository)
    session = Session(repository, open_journal(runs_folder(repository.root), run_id))
    session.functions = by_name(tools)
    unpack(session)
    return Run(session, opened=True)


def _checked_task(task: object) -> str:
    if type(task) not in (str, int) or not str(task).strip():
        cause = "is empty" if task is None or isinstance(task, str) else f"must be text, not {task!r}"
        raise UsageError(f"The task {cause}. Say what should be done.")
    if len(str(task)) > LONGEST_TASK:
        raise UsageError(
            f"The task is over the limit of {LONGEST_TASK:,} characters. Commit long material as a file, and name it."
        )
    return str(task).encode(errors="replace").decode().strip()


def _check_parameters(approvals: object, **flags: object) -> None:
    if approvals not in get_args(Approvals):
        raise UsageError(f"approvals must be 'ask' or 'auto', not {approvals!r}.")
    for name, value in flags.items():
        if not isinstance(value, bool):
            raise UsageError(f"{name} must be True or False, not {value!r}.")


def _check_commands(repository: Repository, requires: Sequence[str]) -> None:
    commands = Commands(repository.root)
    commands.all()
    for name in [requires] if isinstance(requires, str) else requires:
        commands.get(name)


def _take_up(session: Session) -> None:
    changed = changed_config(session)
    session.notice(f"Resuming run {session.run_id} ({session.state.status}). new=True or --new starts another.")
    if changed and session.record.is_blank:
        reload_config(session)
    elif changed:
        take_up = f"`adwnb resume {session.run_id} --reload-config` takes up the new ones"
        session.notice(f"The settings have changed since it began, and it keeps its own. {take_up}.", "warning")


@contextmanager
def _warming_up(session: Session) -> Iterator[None]:
    """The built-in agent's imports take half a second, which can be spent while git and the tests are at work."""
    with ThreadPoolExecutor(1) as helper:
        if session.config.backend == "openai":
            helper.submit(BuiltinBackend.warm_up)
        yield
