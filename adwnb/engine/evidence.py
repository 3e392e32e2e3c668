"""Which verdicts a run has, and whether they hold for its present tree."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from adwnb.engine import checkout
from adwnb.engine.calls.protection import protected_changes
from adwnb.engine.checking import DEFAULT
from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.schema.errors import Rejected
from adwnb.schema.results import Evidence, EvidenceKind

if TYPE_CHECKING:
    from adwnb.engine.run import Run

KINDS: tuple[EvidenceKind, ...] = ("check", "review", "approval")

REFRESHERS: dict[EvidenceKind, Callable[["Run", str, str], object]] = {}
"""`refresh(run, subject, tree)` for each kind. The phases fill this in, being a layer above."""


def latest_evidence(record: Record) -> list[Evidence]:
    """The last verdict of each kind and subject, on whichever tree."""
    latest = {(evidence.kind, evidence.subject): evidence for evidence in _verdicts(record)}
    return sorted(latest.values(), key=lambda evidence: KINDS.index(evidence.kind))


def subjects(record: Record, kind: EvidenceKind) -> list[str]:
    return [evidence.subject for evidence in latest_evidence(record) if evidence.kind == kind]


def current(session: Session, kind: EvidenceKind, subject: str, tree: str) -> Evidence | None:
    """The last such verdict that stands for `tree`. One that a person might waive is not the last word."""
    record = session.record
    trees = {tree} if kind == "check" else _same_but_for_prose(session, tree)
    since = record.config_at if kind == "check" else 0
    found = [e for e in _verdicts(record, since) if (e.kind, e.subject) == (kind, subject) and e.tree in trees]
    return found[-1] if found and not found[-1].waivable else None


def standing_evidence(session: Session, tree: str) -> list[Evidence]:
    """For each kind and subject, the verdict that stands for `tree`, or else the last."""
    return [current(session, last.kind, last.subject, tree) or last for last in latest_evidence(session.record)]


def is_stale(session: Session, evidence: Evidence, tree: str) -> bool:
    if evidence.waivable or evidence.kind not in KINDS:
        return evidence.tree != tree
    return current(session, evidence.kind, evidence.subject, tree) != evidence


def refreshed(run: "Run", kind: EvidenceKind, subject: str) -> Evidence:
    session = run.session
    tree = session.worktree.snapshot()
    if not current(session, kind, subject, tree):
        REFRESHERS[kind](run, subject, tree)
    return current(session, kind, subject, session.worktree.snapshot()) or refreshed(run, kind, subject)


def settle(run: "Run") -> list[Evidence]:
    """Bring all evidence up to date, the cheapest first, and return it. Raises `Rejected` unless all of it holds."""
    session = run.session
    uphold_gates(session.record)
    while True:
        tree = session.worktree.snapshot()
        proof = [_holding(refreshed(run, kind, subject)) for kind, subject in _required(session, tree)]
        # A person who is asked again may request changes.
        if session.worktree.snapshot() == tree:
            checkout.move_branch(session)
            return proof


def _required(session: Session, tree: str) -> list[tuple[EvidenceKind, str]]:
    record, sets = session.record, session.config.checks
    required = [(e.kind, e.subject) for e in latest_evidence(record) if e.kind != "check" or e.subject in sets]
    if tree == record.start.base_tree:
        if any(step.start.function == "adwnb.build" for step in record.live):
            raise Rejected("The run has built, yet its tree is the base commit's: nothing has changed.")
        return required
    checked = [subject for kind, subject in required if kind == "check"]
    if DEFAULT in sets:
        missing = [] if DEFAULT in checked else [DEFAULT]
    else:
        missing = [] if checked else list(sets) or [DEFAULT]
    return [*(("check", name) for name in missing), *required]


def _holding(evidence: Evidence) -> Evidence:
    if not evidence.holds:
        raise Rejected(f"The {evidence.kind} does not hold for the final tree. {evidence.note}")
    return evidence


def uphold_gates(record: Record) -> None:
    """What gates refused stays refused, even if the notebook caught the error, until it is done anew or by hand."""
    steps = [step for step in record.top if not step.start.observes]
    for index, step in enumerate(steps):
        if step.end and step.rejected_by and not step.evidence and not step.start.concludes:
            later = [other for other in steps[index + 1 :] if other.end and not other.rejected_by]
            if not any(
                other.is_hand_edit or other.start.function in (step.start.function, "adwnb.adopt") for other in later
            ):
                raise Rejected(step.end.reason)


def _verdicts(record: Record, since: int = 0) -> list[Evidence]:
    steps = sorted((step for step in record.live if step.ended_at > since), key=lambda step: step.ended_at)
    return [step.evidence for step in steps if step.evidence and step.evidence.kind in KINDS]


def _same_but_for_prose(session: Session, tree: str) -> set[str]:
    """`tree`, and the trees that `document` led to it from by writing only prose."""
    trees = {tree}
    for step in reversed(session.record.live):
        if step.end and step.end.tree in trees and _wrote_only_prose(session, step):
            trees.add(step.start.tree)
    return trees


def _wrote_only_prose(session: Session, step: Step) -> bool:
    if not (step.end and step.wrote and step.start.function == "adwnb.document"):
        return False
    trees = step.start.tree, step.end.tree
    prose = all(path.endswith((".md", ".rst")) for path in session.repository.changes(*trees))
    return prose and not protected_changes(session, *trees)
