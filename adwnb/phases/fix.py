from pydantic import BaseModel

from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.journal.record import BUILDING
from adwnb.schema.envelopes import Change


@phase(kind="agent", owner="builder", description="Put right what a check, a reviewer or a person found")
def fix(ph: Phase, problem: BaseModel) -> Change:
    """Hand `problem` to the builder, in the conversation where it knows the code already."""
    builder = ph.last_call(*BUILDING)
    checks = [gates.diff_matches_claims]
    return ph.call("/fix", ph.task, previous=problem, output_type=Change, gates=checks, continues=builder)
