"""Running a run's notebook with papermill."""

import logging
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from adwnb.engine.launch import VARIABLE, Launch
from adwnb.engine.opening import DEFAULT_WORKFLOW
from adwnb.engine.publishing import issue_thread
from adwnb.engine.run import Run
from adwnb.engine.settings import reload_config
from adwnb.engine.start import open_run, start
from adwnb.headless.filing import resume_filing
from adwnb.headless.imports import load_papermill
from adwnb.headless.kernel import running_kernel
from adwnb.headless.notebooks import Workflow, workflow_of
from adwnb.headless.parameters import parameters_of
from adwnb.headless.selection import select
from adwnb.journal.files import replace_file
from adwnb.schema.bundled import NOTEBOOKS
from adwnb.schema.config import Approvals
from adwnb.schema.errors import UsageError
from adwnb.schema.events import RunStopped
from adwnb.schema.state import State, Status
from adwnb.workspace.repository import Repository

_STATUS_BY_ERROR: dict[str, Status] = {"Rejected": "rejected", "Paused": "waiting", "Failed": "failed"}
KERNEL_LOG = "kernel.log"
Ending = tuple[Status, str]


def run_workflow(
    task: str,
    *,
    repo: Path | str = ".",
    workflow: str = DEFAULT_WORKFLOW,
    run_id: str | None = None,
    approvals: Approvals = "ask",
    new: bool = False,
    with_changes: bool = False,
    dry_run: bool = False,
    pull_request: bool = False,
) -> State:
    """Start or take up the run of `task`, and execute the workflow's notebook as far as it goes."""
    chosen = select(str(task), workflow, Repository.find(repo).root, run_id=run_id, new=new, dry_run=dry_run)
    found = chosen.workflow
    found.require_runnable()
    run = start(
        task,
        repo=repo,
        run_id=chosen.run_id,
        workflow=found.name,
        approvals=approvals,
        new=chosen.new,
        with_changes=with_changes,
        dry_run=dry_run,
        baseline=found.has_checks,
        tools=None,
        pull_request=pull_request,
    )
    found.keep_in(run.folder)
    return _execute(run, found, resuming=False)


def resume_workflow(
    run_id: str, *, repo: Path | str = ".", approvals: Approvals | None = None, reload: bool = False
) -> State:
    """Execute a run's own copy of its notebook again. What is finished replays."""
    run = open_run(run_id, repo)
    run.session.approvals = approvals or run.session.approvals
    if reload:
        reload_config(run.session)
    if run.workflow == issue_thread.DRAFTING_WORKFLOW:
        return resume_filing(run).state
    return _execute(run, workflow_of(run.folder, run.workflow, run.repo), resuming=True)


def _execute(run: Run, workflow: Workflow, *, resuming: bool) -> State:
    # A kernel imports from its folder first, and a project's modules must not stand in for adwnb's libraries.
    cwd = run.folder if workflow.source or (NOTEBOOKS / f"{workflow.name}.ipynb").exists() else Path.cwd()
    with TemporaryDirectory() as scratch:
        launch = Launch(run_id=run.id, resuming=resuming, receipt=Path(scratch, "finished"))
        with running_kernel(cwd, {VARIABLE: launch.model_dump_json()}, run.folder / KERNEL_LOG) as kernel:
            ending = _papermill(run, workflow, kernel)
        if ending is None and not launch.receipt.exists():
            ending = "rejected", "The notebook ended without run.finish(), so nothing is accepted."
    return _conclude(run, ending)


def _papermill(run: Run, workflow: Workflow, kernel: object) -> Ending | None:
    """Why the notebook stopped before its end, if it did."""
    load_papermill()
    import nbformat
    import papermill

    logging.getLogger("papermill").setLevel(logging.ERROR)
    parameters = {"task": run.task, "repo": str(run.repo), "run_id": run.id, "approvals": run.session.approvals}
    parameters |= parameters_of(run.folder)
    executed = run.folder / f"{Path(workflow.name).name}.ipynb"
    draft = executed.with_name(f".{os.getpid()}.ipynb")
    options: dict[str, Any] = {"km": kernel, "kernel_name": "python3", "language": "python", "progress_bar": False}
    options |= {"request_save_on_cell_execute": False, "stdout_file": sys.stderr, "stderr_file": sys.stderr}
    try:
        output_path = str(draft).replace("{", "{{").replace("}", "}}")
        papermill.execute_notebook(nbformat.reads(workflow.notebook, 4), output_path, parameters, **options)
    except papermill.PapermillExecutionError as error:
        return _ending(error.ename, error.evalue, executed)
    except RuntimeError as error:  # what nbclient raises for a kernel that died, or never started
        return "failed", f"The notebook's kernel died ({error}). Its output is in {run.folder / KERNEL_LOG}."
    finally:
        if draft.exists():
            try:
                replace_file(executed, draft.read_text(encoding="utf-8", errors="replace"))  # which masks secrets
            finally:
                draft.unlink()
    return None


def _ending(error_name: str, message: str, notebook: Path) -> Ending:
    if error_name == UsageError.__name__:
        raise UsageError(message)
    if error_name in _STATUS_BY_ERROR:
        return _STATUS_BY_ERROR[error_name], message
    return "failed", f"{error_name}: {message}. The traceback is in {notebook}."


def _conclude(run: Run, ending: Ending | None) -> State:
    """The run's state, with an ending on record that no phase saw."""
    session = run.session
    if ending is None and run.state.status != "accepted":
        ending = "rejected", "The notebook went on after run.finish(), and what it did then is not accepted."
    if ending and run.state.status != ending[0]:
        with session.locked():
            # Another process may have been given the decision that this one paused for.
            if ending[0] != "waiting" or session.record.stopped:
                session.journal.append(RunStopped(status=ending[0], reason=ending[1]))
            session.write_state()
            issue_thread.publish(session)
    return run.state
