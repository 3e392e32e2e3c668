from pydantic import BaseModel

from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.ladder import Rung, first_rung, next_rung
from adwnb.engine.phase import Phase
from adwnb.phases.analyze import other_findings
from adwnb.schema.envelopes import Change, Plan, handover
from adwnb.schema.errors import Rejected
from adwnb.schema.text import clip


@phase(kind="agent", owner="builder", description="Make the change that the plan describes")
def build(ph: Phase, plan: Plan | BaseModel | str | None = None) -> Change:
    """Implement `plan`, or the task itself, and commit the result."""
    previous = handover(plan)
    return _implement(ph, previous, first_rung(ph, previous))


@phase(kind="agent", owner="builder", description="Start the build over on the next tier, knowing what failed")
def escalate(ph: Phase, rung: Rung, failure: str) -> Change:
    ph.reset(rung.tree, rung.commit)
    return _implement(ph, rung.previous(), rung.stand_on(ph), f"An earlier attempt was discarded. {failure}")


def climb(ph: Phase, rejection: Rejected) -> Change:
    """Under `model_set = "ladder"`, build again on the next tier. Where there is none, the rejection stands."""
    step_up = None if rejection.by_person else next_rung(ph)
    if step_up is None:
        raise rejection
    rung, options = step_up
    failure = clip("\n".join([str(rejection), rejection.result.text() if rejection.result else ""]).strip(), 2000)
    return escalate(ph.run, rung, failure, **options.given())


def _implement(ph: Phase, previous: BaseModel | None, rung: Rung | None, note: str = "") -> Change:
    try:
        return ph.call(
            "/implement",
            ph.task,
            previous=previous,
            output_type=Change,
            gates=[gates.diff_matches_claims, gates.changes_something],
            instructions="\n\n".join(filter(None, [ph.note_on_failing_tests, other_findings(ph, previous), note])),
            model=rung.tier if rung else None,
        )
    except Rejected as rejection:
        return climb(ph, rejection)
