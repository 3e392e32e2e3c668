"""Going back to where a step began."""

from adwnb.engine import checkout
from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.journal.views import write_plan
from adwnb.schema.errors import UsageError
from adwnb.schema.events import PhasesSuperseded
from adwnb.schema.wording import listing, short


def undone_by_rewind(record: Record, target: Step) -> list[Step]:
    """The target and all later steps, and any earlier one that was resumed and wrote after the target began."""
    steps = record.top
    first = steps.index(target)
    while writers := [index for index in range(first) if steps[index].wrote_at > steps[first].started_at]:
        first = writers[0]
    return steps[first:]


def require_unpushed(record: Record, what: str) -> None:
    """Others may have fetched what was pushed, so from then on a run only grows."""
    if record.pushed:
        raise UsageError(
            f"The branch {record.pushed.branch} is pushed, so the run cannot {what}. "
            "Add further steps, or go another way in run.fork(at=PHASE)."
        )


def rewind(session: Session, target: Step, reason: str, spared: tuple[Step, ...] = ()) -> None:
    require_unpushed(session.record, f"go back to {target.name} ({reason})")
    undone = [step for step in undone_by_rewind(session.record, target) if step not in spared]
    tree = undone[0].start.tree
    kept = checkout.keep(session, session.record.tree) if any(step.wrote for step in undone) else None
    phase_ids = [inner.id for step in undone for inner in step.family()]
    event = PhasesSuperseded(phase_ids=phase_ids, reason=reason, tree=tree, commit=undone[0].commit_before, kept=kept)
    session.journal.append(event)
    checkout.catch_up(session)
    write_plan(session.journal)
    text = f"Rewound to where {undone[0].name} began (tree {short(tree)}), because {reason}."
    text += f" Superseded: {listing([step.name for step in undone], 12)}."
    if kept:
        what = "Your hand edits are" if any(step.is_hand_edit for step in undone) else "Their work is"
        text += f" {what} kept in {kept}."
    session.notice(text, "warning")
