from pydantic import BaseModel

from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import Change, Plan, handover


@phase(kind="agent", owner="builder", description="Make the change that the plan describes")
def build(ph: Phase, plan: Plan | BaseModel | str | None = None) -> Change:
    """Implement `plan`, or the task itself, and commit the result."""
    checks = [gates.diff_matches_claims, gates.changes_something]
    return ph.call(
        "/implement",
        ph.task,
        previous=handover(plan),
        output_type=Change,
        gates=checks,
        instructions=ph.note_on_failing_tests,
    )
