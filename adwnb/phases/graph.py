from pathlib import Path

from pydantic import BaseModel

from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import Change, Plan, handover
from adwnb.schema.gates import Gate


@phase(kind="agent", owner="builder", description="Make the change with an agent whose loop is a graph")
def graph(
    ph: Phase, package: str | Path = "default_app_workflow", plan: Plan | BaseModel | str | None = None
) -> Change:
    """Like `build`, by the agent graph in `package`, which is a name or a path."""
    loaded = ph.load_graph(package)
    own_gates: list[Gate] = [gates.diff_matches_claims]
    return ph.call(
        "/implement",
        ph.task,
        previous=handover(plan),
        output_type=Change,
        gates=[*own_gates, gates.changes_something] if loaded.asks_a_model else own_gates,
        instructions=ph.note_on_failing_tests,
        graph=loaded,
    )
