from dataclasses import dataclass

from adwnb.engine.decorator import phase
from adwnb.engine.evidence import refreshed, subjects
from adwnb.engine.loop import improve
from adwnb.engine.phase import Phase
from adwnb.phases.analyze import analysis_gates
from adwnb.phases.fix import fix
from adwnb.phases.verify import verify_again
from adwnb.schema.approvals import Approval, Decision, Feedback
from adwnb.schema.envelopes import Analysis, Envelope, Plan
from adwnb.schema.errors import Rejected, UsageError

MOST_REVISIONS = 20


@phase(kind="engineer", owner="engineer", description="Have a person agree to the plan, or to the diff")
def approve(ph: Phase, subject: Envelope | str | None = None, prompt: str = "") -> Envelope | Approval:
    """Ask about a plan (or any envelope), `run.task`, or with none the present diff, and return what was approved.

    Requested changes go to the agent, and then it asks again. It never returns anything unapproved.
    """
    if isinstance(subject, str) and subject == ph.task:
        return _approve_task(ph, prompt)
    if subject is None or hasattr(subject, "changed_files"):
        approval = approve_diff(ph, prompt)
        return subject if isinstance(subject, Envelope) else approval
    if not isinstance(subject, Envelope):
        raise UsageError(f"approve takes a plan, or nothing for the diff; not a {type(subject).__name__}.")
    return _Draft(ph, subject, prompt).approved()


def approve_diff(ph: Phase, prompt: str = "") -> Approval:
    def ask() -> Approval:
        for name in subjects(ph.run.session.record, "check"):
            refreshed(ph.run, "check", name)
        return Approval(decision=ph.ask("diff", prompt or "Approve this change?").unless_rejected(), tree=ph.tree)

    def rework(approval: Approval) -> None:
        fix(ph.run, Feedback(requested_changes=approval.decision.note), **ph.options.given())
        verify_again(ph)

    approval = improve(lambda: ph.once("approval", ask, Approval), rework, MOST_REVISIONS)
    _require_approval(approval.decision)
    return approval


def _approve_task(ph: Phase, prompt: str) -> Envelope:
    """No agent has worked yet, so requested changes are kept as findings for those that follow."""
    notes: list[str] = []

    def ask() -> Decision:
        return ph.ask("question", prompt or "Go ahead?", "\n\n".join([ph.task, *notes])).unless_rejected()

    _require_approval(improve(ask, lambda decision: notes.append(f"Requested: {decision.note}"), MOST_REVISIONS))
    if notes:
        return Analysis(summary="The task is approved, with changes to it.", findings="\n\n".join(notes))
    return Envelope(summary="The task is approved.")


@dataclass
class _Draft:
    ph: Phase
    envelope: Envelope
    prompt: str

    def approved(self) -> Envelope:
        decision = improve(self._ask, self._revise, MOST_REVISIONS)
        _require_approval(decision)
        if decision.edited_plan and isinstance(self.envelope, Plan):
            return self.envelope.model_copy(update={"plan": decision.edited_plan})
        return self.envelope

    def _ask(self) -> Decision:
        if isinstance(self.envelope, Plan):
            return self.ph.ask("plan", self.prompt or "Approve this plan?", self.envelope.plan).unless_rejected()
        return self.ph.ask("question", self.prompt or "Go ahead?", self.envelope.text()).unless_rejected()

    def _revise(self, decision: Decision) -> None:
        feedback = Feedback(requested_changes=decision.note, plan_as_edited=decision.edited_plan)
        self.envelope = revise(self.ph.run, self.envelope, feedback, **self.ph.options.given())


@phase(kind="agent", owner="planner", description="Rework a plan as a person has asked")
def revise(ph: Phase, draft: Envelope, feedback: Feedback) -> Envelope:
    if author := ph.last_call(phase_id=draft.phase_id):
        own_gates = analysis_gates(author.command) if isinstance(draft, Analysis) else []
        return ph.call(
            author.command, ph.task, previous=feedback, output_type=type(draft), gates=own_gates, continues=author
        )
    notes = f"Change this draft as follows: {feedback.requested_changes}"
    return ph.call("/feature", ph.task, previous=draft, instructions=notes, output_type=type(draft))


def _require_approval(decision: Decision) -> None:
    if not decision.passed:
        raise Rejected(f"Still not approved after {MOST_REVISIONS} revisions. {decision}", by_person=True)
