from adwnb.engine.decorator import phase
from adwnb.engine.evidence import settle
from adwnb.engine.phase import Phase
from adwnb.engine.publishing.pull_request import publish
from adwnb.schema.errors import Rejected, UsageError
from adwnb.schema.results import Shipment


@phase(kind="code", owner="adwnb", description="Hand over the branch, once all evidence holds for it", concludes=True)
def ship(ph: Phase, pull_request: bool | None = None) -> Shipment:
    """Bring stale evidence up to date, and leave the change on the run's branch. It merges nothing.

    With `pull_request` it pushes, and opens or updates the run's one pull request. That is the default when the task
    is an issue, or the run has one already.
    """
    if not isinstance(pull_request, bool | None):
        raise UsageError(f"pull_request must be True or False, not {pull_request!r}.")
    proof = settle(ph.run)
    session = ph.run.session
    record, start = session.record, session.record.start
    files = list(session.repository.changes(start.base_tree, ph.tree))
    if not files:
        raise Rejected("There is nothing to ship: no file has changed.")
    wanted = record.wants_pull_request if pull_request is None else pull_request
    url = publish(session, ph.id, proof) if wanted else None
    return Shipment(branch_name=start.branch_name, commit=record.commit, changed_files=files, pull_request_url=url)
