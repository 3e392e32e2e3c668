from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import Change


@phase(kind="agent", owner="writer", description="Bring the project's documentation in line with the change")
def document(ph: Phase) -> Change:
    """Update the docs that the change outdates, which may be none."""
    return ph.call("/document", ph.task, ph.diff_for_agent(), output_type=Change, gates=[gates.diff_matches_claims])
