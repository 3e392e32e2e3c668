"""One job, in a process of its own."""

from pathlib import Path

from adwnb.engine.start import open_run, start
from adwnb.headless.batch.jobs import Job
from adwnb.headless.execute import resume_workflow
from adwnb.headless.parameters import has_parameters, keep_parameters
from adwnb.schema.config_file import runs_folder


def work(job: Job, repo: Path) -> None:
    if not has_parameters(runs_folder(repo) / job.run_id):
        _begin(job, repo)
    if resume_workflow(job.run_id, repo=repo, approvals=job.approvals).status == "failed":
        open_run(job.run_id, repo).session.end_commands()  # those of a kernel that died


def _begin(job: Job, repo: Path) -> None:
    workflow = job.workflow
    run = start(
        job.task,
        repo=repo,
        run_id=job.run_id,
        workflow=workflow.name,
        approvals=job.approvals,
        baseline=workflow.has_checks,
        tools=None,
    )
    workflow.keep_in(run.folder)
    keep_parameters(run.folder, job.parameters)
