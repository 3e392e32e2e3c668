"""The verdict on a whole run."""

from adwnb.engine.decorator import phase
from adwnb.engine.evidence import settle
from adwnb.engine.phase import Phase
from adwnb.schema.errors import Rejected
from adwnb.schema.results import Outcome


@phase(kind="code", owner="adwnb", description="Accept the run if all evidence holds for its tree", concludes=True)
def finish(ph: Phase, accepted: bool = True, reason: str = "") -> Outcome:
    if not accepted:
        raise Rejected(reason or "The notebook did not accept the run.")
    proof, record = settle(ph.run), ph.run.session.record
    changed = ph.tree != record.start.base_tree
    return Outcome(
        run_id=ph.run.id,
        reason=reason or ("All evidence holds for the final tree." if changed else "The run changed no file."),
        branch_name=record.start.branch_name,
        proof=proof,
        cost_usd=record.cost_usd,
    )
