from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import Classification


@phase(kind="agent", owner="planner", description="Decide whether the task is a chore, a bug or a feature")
def classify(ph: Phase) -> Classification:
    """Sort the task, which chooses how it is planned."""
    return ph.call("/classify_issue", ph.task, output_type=Classification)
