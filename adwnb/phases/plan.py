from typing import get_args

from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.phases.analyze import other_findings
from adwnb.schema.envelopes import Analysis, Classification, IssueClass, Plan
from adwnb.schema.errors import UsageError

_BRAINSTORM = "Weigh at least two ways to do it in the plan, and say why you chose yours."


@phase(kind="agent", owner="planner", description="Work out which changes the task needs, and how to test them")
def plan(ph: Phase, kind: Classification | IssueClass | None = None, brainstorm: bool = False) -> Plan:
    """Plan the task as a chore, bug or feature: `kind`, else as it was classified, else as a feature."""
    kind = kind or ph.latest(Classification) or "feature"
    issue_class = kind.issue_class if isinstance(kind, Classification) else str(kind).lstrip("/")
    if issue_class not in get_args(IssueClass):
        raise UsageError(f"plan takes the result of classify, or 'chore', 'bug' or 'feature'; not {kind!r}.")
    analysis = ph.latest(Analysis)
    notes = f"{_BRAINSTORM if brainstorm else ''}\n{ph.note_on_failing_tests}\n{other_findings(ph, analysis)}"
    return ph.call(issue_class, ph.task, previous=analysis, output_type=Plan, instructions=notes)
