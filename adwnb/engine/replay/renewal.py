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
        since = [
            other
            for other in record.top
            if other.ended_at > step.ended_at and not (other.start.concludes or other.start.observes)
        ]
        asked = record.pull_request_wanted_at > step.ended_at
        return bool(since or reloaded or asked or record.stopped or step.start.inherited)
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
    following = [version for other in order[order.index(step) + 1 :] if not other.aside for version in other.versions()]
    edited_at = max((other.wrote_at for other in record.top if other not in following), default=0)
    if edited_at <= step.ended_at:
        return False
    before = [other for other in following if step.ended_at < other.started_at < edited_at and not other.replaces]
    judges = [*following, *(other for other in order if other.aside)]
    since = [inner for other in judges for inner in other.family() if inner.started_at > edited_at]
    return not (any(_moved_on(step, other) for other in before) or any(_confirms(step, other) for other in since))


def _moved_on(step: Step, later: Step) -> bool:
    """A red check that the notebook went on to fix and check again is history, and stays so."""
    if step.rejected_by or not step.evidence:
        return later.wrote
    return bool(later.evidence and _same_question(step, later) and later.evidence.tree != step.evidence.tree)


def _confirms(step: Step, later: Step) -> bool:
    """A later cell, such as `finish`, has judged the edit and found it good, so nobody is asked again."""
    return bool(not step.rejected_by and later.evidence and later.evidence.holds and _same_question(step, later))


def _same_question(step: Step, other: Step) -> bool:
    ours, theirs = step.evidence, other.evidence
    return bool(ours and theirs and (ours.kind, ours.subject) == (theirs.kind, theirs.subject))
