"""A request as a person sees it."""

from adwnb.engine.evidence import is_stale, standing_evidence
from adwnb.engine.session import Session
from adwnb.schema.approvals import Request


def for_display(session: Session, request: Request) -> Request:
    if not request.tree:
        return request
    diff = session.repository.diff(session.record.start.base_tree, request.tree)
    evidence = standing_evidence(session, request.tree)
    stale = [item for item in evidence if is_stale(session, item, request.tree)]
    return request.model_copy(update={"diff": diff, "evidence": evidence, "stale": stale})
