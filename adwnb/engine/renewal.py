"""When a verdict is run again although its inputs are the same: because the tree has changed under it."""

from adwnb.journal.record import Record
from adwnb.journal.step import Step


def is_outdated(record: Record, step: Step, *, in_order: bool) -> bool:
    """Changes made by the notebook's own later cells outdate nothing, or no notebook could be run twice."""
    assert step.end
    if step.rejected_by == "person":
        return False
    reloaded = record.config_at > step.ended_at
    if step.start.concludes:
        since = [other for other in record.top if other.ended_at > step.ended_at and not other.start.concludes]
        return bool(since or reloaded or record.stopped)
    if not (step.evidence or step.rejected_by):
        return False
    if reloaded and step.rejected_by and step is record.order[-1]:
        return True
    if (step.evidence.tree if step.evidence else step.end.tree) == record.tree:
        return False
    return not in_order or _was_overtaken(record, step)


def _was_overtaken(record: Record, step: Step) -> bool:
    """Whether a hand edit or an inserted cell changed the tree, and this was the notebook's last word on it."""
    order = record.order
    following = [other for other in order[order.index(step) + 1 :] if not other.start.aside]
    own = {ancestor.id for other in following for ancestor in _with_replaced(record, other)}
    foreign = [other.wrote_at for other in record.top if other.wrote_at > step.ended_at and other.id not in own]
    if not foreign:
        return False
    earlier = [record.steps[phase_id] for phase_id in own if record.steps[phase_id].started_at < min(foreign)]
    return not any(_moved_on(step, other) for other in earlier)


def _moved_on(step: Step, later: Step) -> bool:
    """A red check that the notebook went on to fix and check again is history, and stays so."""
    if step.rejected_by or not step.evidence:
        return later.wrote
    return bool(
        later.evidence and later.evidence.kind == step.evidence.kind and later.evidence.tree != step.evidence.tree
    )


def _with_replaced(record: Record, step: Step) -> list[Step]:
    return [step, *(_with_replaced(record, record.steps[step.start.replaces]) if step.start.replaces else [])]
