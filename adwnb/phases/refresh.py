"""The steps that bring stale evidence up to date. Each takes the tree, so that none replays for another."""

from adwnb.engine.decorator import phase
from adwnb.engine.evidence import REFRESHERS
from adwnb.engine.phase import Phase
from adwnb.phases.approve import approve_diff
from adwnb.phases.review import read_diff
from adwnb.phases.verify import put_to_a_person
from adwnb.schema.approvals import Approval
from adwnb.schema.checks import CheckResult
from adwnb.schema.envelopes import Plan, Review


@phase(kind="code", owner="adwnb", description="Run a check set on a tree that it has not seen")
def check(ph: Phase, check: str, tree: str) -> CheckResult:
    result = ph.check(check)
    return put_to_a_person(ph, result) if result.objections else result


@phase(kind="agent", owner="reviewer", description="Judge a diff that has changed since its review, with no rework")
def review(ph: Phase, subject: str, tree: str) -> Review:
    return read_diff(ph, ph.latest(Plan))


@phase(kind="engineer", owner="engineer", description="Ask again about a diff that has changed since its approval")
def approve(ph: Phase, subject: str, tree: str) -> Approval:
    return approve_diff(ph, "The change is no longer the one that was approved. Approve it as it is now?")


def register() -> None:
    REFRESHERS.update({"check": check, "review": review, "approval": approve})
