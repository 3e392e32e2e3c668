from adwnb import gates
from adwnb.engine.artifacts import artifacts_on, lent
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import Change

_COPYING = "\nThey are gone when you finish. To show one in the docs, copy it under docs/ with `cp`, and link the copy."


@phase(kind="agent", owner="writer", description="Bring the project's documentation in line with the change")
def document(ph: Phase) -> Change:
    """Update the docs that the change outdates, which may be none."""
    with lent(ph.run.session, artifacts_on(ph.run.session, ph.tree)) as note:
        return ph.call(
            "/document",
            ph.task,
            ph.diff_for_agent(),
            output_type=Change,
            instructions=note and note + _COPYING,
            gates=[gates.diff_matches_claims],
        )
