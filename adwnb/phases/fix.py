from pydantic import BaseModel

from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.journal.record import BUILDING
from adwnb.schema.envelopes import Change

_DIAGNOSE_FIRST = (
    "Another agent has tried to fix this and failed, so do not trust its approach. Diagnose first: reproduce the "
    "failure and find its root cause before you edit anything. Name that cause in your summary. The change so far:"
)


@phase(kind="agent", owner="builder", description="Put right what a check, a reviewer or a person found")
def fix(ph: Phase, problem: BaseModel) -> Change:
    """Hand `problem` to the builder, in the conversation where it knows the code already."""
    builder = ph.last_call(*BUILDING)
    own_gates = [gates.diff_matches_claims]
    return ph.call("/fix", ph.task, previous=problem, output_type=Change, gates=own_gates, continues=builder)


@phase(kind="agent", owner="fixer", description="Find why the builder's fixes fail, with fresh eyes, and mend that")
def fix_afresh(ph: Phase, problem: BaseModel) -> Change:
    notes, own_gates = f"{_DIAGNOSE_FIRST}\n\n{ph.diff_for_agent()}", [gates.diff_matches_claims]
    return ph.call("/fix", ph.task, previous=problem, output_type=Change, gates=own_gates, instructions=notes)
