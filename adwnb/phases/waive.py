from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.checks import Objection, Waiver

_SHOWN = 50


@phase(kind="engineer", owner="engineer", description="Have a person decide on what the tests leave unproven")
def waive(ph: Phase, objections: list[Objection], tree: str) -> Waiver | None:
    """Not even `approvals="auto"` passes this. None means that the tree was edited meanwhile, and needs checking."""
    if ph.tree != tree:
        return None
    lines = [f"    {' '.join(str(objection).split())}" for objection in objections[:_SHOWN]]
    more = [f"\nAnd {len(objections) - _SHOWN:,} more."] if len(objections) > _SHOWN else []
    text = "\n".join(["The checks pass, but they do not prove this change:\n", *lines, *more])
    decision = ph.ask(
        "diff", "The tests do not vouch for this change. Accept it all the same?", text, needs_person=True
    )
    return Waiver(objections=objections, decision=decision.unless_rejected())
