"""Rows for runs, phases and approvals. They come from the engine's own `Record`, so they cannot disagree with it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.journal.views import latest_text
from adwnb.schema.events import FORMAT, ApprovalRequested, Event, RunStarted

Row = dict[str, Any]


class NewerFormat(ValueError):
    """The journal was written by a newer adwnb."""


@dataclass
class Outline:
    runs: list[Row] = field(default_factory=list)
    phases: list[Row] = field(default_factory=list)
    approvals: list[Row] = field(default_factory=list)

    def add(self, run_id: str, lines: Iterable[bytes]) -> None:
        start, *rest = map(_events().validator.validate_json, lines)
        if not isinstance(start, RunStarted):
            raise ValueError("A journal begins with run_started.")
        if start.format > FORMAT:
            raise NewerFormat
        record, asked = Record(start), dict[str, ApprovalRequested]()
        for event in rest:
            record.apply(event)
            if type(event) is ApprovalRequested and not record.steps[event.phase_id].start.inherited:
                asked.setdefault(event.request.id, event)
        self.phases += [_phase(run_id, len(self.runs), step) for step in record.steps.values()]
        self.runs.append(_run(run_id, record))
        waits = self.runs[-1]["status"] == "waiting"
        self.approvals += [_approval(run_id, record.steps[event.phase_id], event, waits) for event in asked.values()]


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _run(run_id: str, record: Record) -> Row:
    start, (status, reason, _) = record.start, record.standing
    return {
        "run_id": run_id,
        "task": start.task,
        "workflow": start.workflow,
        "status": status,
        "reason": reason,
        "issue_class": latest_text(record, "issue_class"),
        "changed": record.tree != start.base_tree,
        "dry_run": start.dry_run,
        "issue_number": start.issue_number,
        "branch_name": start.branch_name,
        "parent": start.parent,
        "fork_name": start.fork_name,
        "attempts": record.attempts,
    }


def _phase(run_id: str, run: int, step: Step) -> Row:
    start, end, stop = step.start, step.end, step.stop
    if end:
        status, reason = "rejected" if end.rejected_by else "done", end.reason
    else:
        status, reason = (stop.status, stop.reason) if stop else ("running", "")
    return {
        "run": run,
        "run_id": run_id,
        "phase_id": start.phase_id,
        "parent": start.parent,
        "name": start.name,
        "function": start.function,
        "kind": start.kind,
        "owner": start.owner,
        "status": status,
        "superseded": step.superseded,
        "inherited": start.inherited,
        "holds": end.evidence.holds if end and end.evidence else None,
        "reason": reason,
    }


def _approval(run_id: str, step: Step, event: ApprovalRequested, run_waits: bool) -> Row:
    request = event.request
    row = {"run_id": run_id, "phase_id": step.id, "request_id": request.id, "subject": request.subject}
    if (decision := step.decisions.get(request.id)) is None:
        waiting = run_waits and not step.superseded and step.request is not None and step.request.id == request.id
        return {**row, "requested_at": event.at, "waiting": waiting}
    return {
        **row,
        "choice": decision.choice,
        "by": decision.by,
        "via": decision.via,
        "note": decision.note,
        "requested_at": event.at,
        "decided_at": decision.at,  # the event's own time is when the run was resumed
        "wait_seconds": max((decision.at - event.at).total_seconds(), 0),
        "waiting": False,
    }
