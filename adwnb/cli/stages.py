"""One phase function, called for one command of a pipeline."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from adwnb import phases
from adwnb.cli.pipe import Handover
from adwnb.cli.printing import complain, tell
from adwnb.engine.replay.piping import PipeCursor
from adwnb.engine.run import Run
from adwnb.engine.start import open_run, start
from adwnb.github.reference import has_task
from adwnb.journal.runs import find_journal, newest_first
from adwnb.schema.config import Approvals
from adwnb.schema.config_file import runs_folder
from adwnb.schema.envelopes import Classification, Plan
from adwnb.schema.errors import AdwnbError, Paused, Rejected, UsageError
from adwnb.schema.masking import mask
from adwnb.schema.names import slug
from adwnb.schema.state import PIPE_WORKFLOW
from adwnb.schema.wording import listing
from adwnb.workspace.repository import Repository


class Stage:
    def __init__(self, run: Run, *, after: str | None = None, first: bool = False) -> None:
        self._run = run
        self._cursor = run.cursor = PipeCursor(run, after=after, first=first)

    @classmethod
    def on_task(cls, task: str, repo: Path, run_id: str | None, approvals: Approvals | None, **how: Any) -> "Stage":
        run = start(task, repo=repo, run_id=run_id, workflow=PIPE_WORKFLOW, approvals=approvals or "ask", **how)
        return cls(run, first=True)

    @classmethod
    def in_run(cls, run_id: str, repo: Path, approvals: Approvals | None, after: str | None = None) -> "Stage":
        session = open_run(run_id, repo).session
        session.approvals = approvals or session.approvals
        return cls(Run.made_ready(session), after=after)

    @classmethod
    def for_command(cls, name: str, task: str, repo: Path, run_id: str | None, *, new: bool) -> "Stage":
        """A command's run is never finished, and yet its answer must not stand for a later commit."""
        repository = Repository.find(repo)
        runs = runs_folder(repository.root)
        if run_id and not new and find_journal(runs, run_id):
            return cls.in_run(run_id, repo, None)
        last = next((s for s in newest_first(runs) if s.workflow == PIPE_WORKFLOW and has_task(s, task)), None)
        moved = last is not None and last.head_commit != repository.head()[0]
        return cls.on_task(task, repo, run_id, None, new=new or moved, requires=[name])

    def phase(self, name: str, subject: str | None, options: dict[str, Any]) -> tuple[Handover, str]:
        """`subject` is a check set, a variant of analysis, or what to approve. Each has steps of its own."""
        run, latest = self._run, self._cursor.latest
        if name == "finish":
            return self._outcome(lambda: run.finish(redo=options["redo"]))
        if name == "approve":
            return self._outcome(lambda: self._approve(subject, options))
        arguments: list[object] = [subject] if subject else []
        if subject not in (None, "default", "generic"):
            options = options | {"name": f"{name}_{slug(subject)}"}
        elif name in ("build", "review"):
            arguments = [latest(Plan, name)]
        elif name == "plan":
            arguments = [latest(Classification, name)]
        return self._outcome(lambda: getattr(phases, name)(run, *arguments, **options))

    def command(self, name: str, arguments: list[str], options: dict[str, Any]) -> tuple[Handover, str]:
        run, key = self._run, f"command_{slug(name)}"
        return self._outcome(lambda: phases.command(run, name, *arguments, name=key, **options), with_envelope=True)

    def _approve(self, subject: str | None, options: dict[str, Any]) -> object:
        plan = self._cursor.latest(Plan, "approve")
        if subject == "diff" or (subject is None and (plan is None or self._cursor.follows_a_change)):
            return phases.approve(self._run, name="approve_diff", **options)
        if plan is None:
            raise UsageError(f"Run {self._run.id} has no plan to approve. Run `adwnb phase plan` first.")
        return phases.approve(self._run, plan, **options)

    def _outcome(self, call: Callable[[], Any], *, with_envelope: bool = False) -> tuple[Handover, str]:
        run, result = self._run, None
        ending: dict[str, Any] = {"exit_code": 0}
        try:
            result = call()
            if not getattr(result, "passed", True):
                raise Rejected(result.text(), result=result)
        except (AdwnbError, OSError) as error:
            result = getattr(error, "result", None)
            ending = {"exit_code": complain(error), "error": str(error)}
            if isinstance(error, Paused) and (request := run.request) and request.text:
                tell(f"\n{request.text}")
        state, step, files = run.state, self._cursor.step, self._changed_files()
        place = {"repo": str(run.repo), "approvals": run.session.approvals, "step": step.id if step else None}
        facts = state.model_dump() | place | ending | {"changed_files": files}
        if with_envelope and result:
            facts["envelope"] = result.model_dump(mode="json")
        change = f"\n  changed  {listing(files)}: `adwnb diff {run.id}` shows how" if files else ""
        text = f"{result}\n\n{state}{change}" if result else f"{state}{change}"
        return Handover.model_validate_json(mask(json.dumps(facts))), text

    def _changed_files(self) -> list[str]:
        session = self._run.session
        changes = session.repository.changes(session.record.start.base_tree, session.record.tree)
        return [name.encode(errors="replace").decode() for name in changes]
