from adwnb.engine.decorator import phase
from adwnb.engine.evidence import settle
from adwnb.engine.phase import Phase
from adwnb.schema.errors import Rejected
from adwnb.schema.results import Shipment


@phase(kind="code", owner="adwnb", description="Hand over the branch, once all evidence holds for it", concludes=True)
def ship(ph: Phase) -> Shipment:
    """Bring stale evidence up to date, and leave the change on the run's branch. It merges nothing."""
    settle(ph.run)
    session = ph.run.session
    start = session.record.start
    files = list(session.repository.changes(start.base_tree, ph.tree))
    if not files:
        raise Rejected("There is nothing to ship: no file has changed.")
    return Shipment(branch_name=start.branch_name, commit=session.record.commit, changed_files=files)
