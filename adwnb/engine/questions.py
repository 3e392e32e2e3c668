"""Asking a phase's agent about its work."""

from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.journal.record import Record
from adwnb.journal.step import Step
from adwnb.schema.envelopes import Answer
from adwnb.schema.errors import UsageError


def conversation_of(record: Record, step: Step | None) -> str:
    """The last finished conversation of that step, or of the run."""
    steps = [inner for inner in (step.family() if step else record.live) if not inner.start.observes]
    calls = [call for inner in steps for call in inner.calls.values() if inner.end or inner.has_answered(call)]
    if not calls:
        raise UsageError(f"No agent has finished a turn in {step.name if step else 'this run'}, so none can be asked.")
    return calls[-1].conversation


@phase(kind="agent", owner="engineer", description="Put a question to the agent of an earlier phase", observes=True)
def ask(ph: Phase, question: str, conversation: str) -> Answer:
    """A follow-up goes on from the answer before it. The phase's own conversation stays as it was."""
    last = None
    for step in ph.run.session.record.live:
        for call in step.calls.values():
            follows = last and step.start.observes and step.has_answered(call) and call.continues == last.conversation
            last = call if follows or call.conversation == conversation else last
    return ph.call("/ask", question, output_type=Answer, continues=last)
