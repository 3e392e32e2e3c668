"""Who did what in a run, for how long and at what cost, and which verdicts still stand."""

from collections import defaultdict
from itertools import pairwise

from adwnb.engine import checkout
from adwnb.engine.evidence import is_stale, standing_evidence
from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.journal.runs import find_journal
from adwnb.journal.step import Step
from adwnb.schema import events
from adwnb.schema.inspection import Span, StepRow, Timeline
from adwnb.schema.wording import listing

Costs = dict[str, list[float | None]]
_TURNS = (events.PhaseStarted, events.PhaseResumed, events.PhaseStopped, events.PhaseFinished)


def timeline_of(session: Session) -> Timeline:
    history = session.journal.events(*_TURNS, events.ModelCalled, events.Forked)
    session.journal.refresh()
    record, tree = session.record, checkout.present_tree(session)
    spans, costs = _spans(record, history), _costs(session, history)
    evidence = standing_evidence(session, tree)
    at_work = any(not (step.end or step.stop) for step in record.live)
    steps = [inner for step in record.steps.values() if not step.parent for inner in step.family()]
    return Timeline(
        state=session.state,
        steps=[_row(session, step, tree, spans, costs) for step in steps],
        spans=spans,
        evidence=evidence,
        stale=[item for item in evidence if is_stale(session, item, tree)],
        edited=[] if at_work else list(session.repository.changes(record.tree, tree)),
        parent=record.start.parent,
        spent_usd=_total([cost for amounts in costs.values() for cost in amounts]),
        budget_usd=record.config.limits.usd,
    )


def _spans(record: Record, history: list[events.Event]) -> list[Span]:
    """The time between cells belongs to nobody, and an inherited step's to the run that made it."""
    turns = [event for event in history if isinstance(event, _TURNS)]
    spans: list[Span] = []
    active: Step | None = None
    for event, following in pairwise(turns):
        step = record.steps[event.phase_id]
        waiting = isinstance(event, events.PhaseStopped) and event.status == "waiting"
        if isinstance(event, events.PhaseFinished):
            active = step.parent
        elif isinstance(event, events.PhaseStopped) and not waiting:
            active = None
        elif not (active and step in active.lineage()):  # outer steps stop and resume along with the innermost
            active = step
        if active and not active.start.inherited:
            seconds = max((following.at - event.at).total_seconds(), 0)
            who = active.start.model_dump(include={"phase_id", "owner", "kind"})
            spans.append(Span(**who, seconds=seconds, waiting=waiting, superseded=active.superseded))
    return spans


def _costs(session: Session, history: list[events.Event]) -> Costs:
    costs: Costs = defaultdict(list)
    for event in history:
        if isinstance(event, events.ModelCalled):
            costs[event.phase_id].append(event.usage.cost_usd)
        elif isinstance(event, events.Forked) and (fork := find_journal(session.folder.parent, event.run_id)):
            costs[event.phase_id].append(fork.record.cost_usd)
    return costs


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(cost or 0 for cost in costs)


def _row(session: Session, step: Step, tree: str, spans: list[Span], costs: Costs) -> StepRow:
    family = {inner.id for inner in step.family()}
    return StepRow(
        **step.start.model_dump(include={"phase_id", "description", "owner", "kind", "inherited"}),
        depth=len(list(step.lineage())) - 1,
        status="rejected" if step.rejected_by else "done" if step.end else step.stop.status if step.stop else "running",
        superseded=step.superseded,
        note=_note(step),
        seconds=sum(span.seconds for span in spans if span.phase_id in family),
        cost_usd=_total([cost for phase_id in family for cost in costs.get(phase_id, ())]),
        evidence=step.evidence,
        stale=bool(step.evidence and is_stale(session, step.evidence, tree)),
    )


def _note(step: Step) -> str:
    if not step.end:
        return step.request.prompt if step.request else step.stop.reason if step.stop else ""
    value = step.end.result.value
    if step.is_hand_edit:
        return f"Edited {listing(value)}"
    if step.end.reason or step.evidence:
        return step.end.reason or (step.evidence.note if step.evidence else "")
    if step.decisions:
        return str(list(step.decisions.values())[-1])
    return str(value.get("summary", "")) if isinstance(value, dict) else ""
