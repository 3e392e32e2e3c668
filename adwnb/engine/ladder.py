"""Which tier a build stands on under `model_set = "ladder"`, and whether it may climb."""

from typing import Self

from pydantic import BaseModel

from adwnb.agents.registry import model_of
from adwnb.engine.phase import Phase
from adwnb.engine.replay.invocation import AgentOptions
from adwnb.engine.replay.stored import load, store
from adwnb.journal.step import Step
from adwnb.schema.base import Frozen
from adwnb.schema.config import TIERS, Tier
from adwnb.schema.events import Stored

_MEMORY = "once-rung"


class Rung(Frozen):
    """A tier, and all that it takes to build on it from the start. Of its gates only the number can be kept."""

    tier: Tier
    tree: str
    commit: str
    plan: Stored
    instructions: str
    retries: int | None
    gates: int
    build: str

    def previous(self) -> BaseModel | None:
        plan: BaseModel | None = load(self.plan)
        return plan

    def stand_on(self, ph: Phase) -> Self:
        return ph.once("rung", lambda: self, Rung)


def first_rung(ph: Phase, plan: BaseModel | None) -> Rung | None:
    """None where there is no ladder, or somebody has named the model."""
    session, options = ph.run.session, ph.options
    named = options.model or session.commands.get("implement").model
    if ph.config.model_set != "ladder" or named or session.record.start.dry_run:
        return None
    step = session.record.steps[ph.id]
    facts = {"instructions": options.instructions, "retries": options.retries, "gates": len(options.gates)}
    start = {"tree": step.start.tree, "commit": step.commit_before, "plan": store(plan, "The plan"), "build": ph.id}
    return Rung.model_validate({"tier": TIERS[0], **start, **facts}).stand_on(ph)


def next_rung(ph: Phase) -> tuple[Rung, AgentOptions] | None:
    rung = ph.once("climb", lambda: _above(ph), Rung | None)
    if rung is None:
        return None
    call = ph.run.cursor.call_of(ph.run.session.record.steps[rung.build])
    gates = ph.options.gates if ph.id == rung.build else call.options.gates if call else ()
    if len(gates) != rung.gates:  # the build was not called through this handle, and must not lose its gates
        return None
    return rung, AgentOptions(None, rung.instructions, gates, rung.retries)


def _above(ph: Phase) -> Rung | None:
    session = ph.run.session
    live = session.record.live
    step = next((step for step in reversed(live) if _MEMORY in step.memory), None)
    if step is None or any(other.wrote and not _only_fixes(other) for other in live[live.index(step) + 1 :]):
        return None
    rung: Rung = load(step.memory[_MEMORY], Rung)
    name = next((call.backend for call in step.calls.values()), None)
    models = {tier: model_of(session.config, session.backend(name), tier, name) for tier in TIERS}
    higher = TIERS[TIERS.index(rung.tier) + 1 :]
    tier = next((tier for tier in higher if models[tier] != models[rung.tier]), None)
    return rung.model_copy(update={"tier": tier}) if tier else None


def _only_fixes(step: Step) -> bool:
    """A climb discards all since the build, so that must be nothing but attempts to make its checks pass."""
    return any(outer.start.function == "adwnb.verify" for outer in step.lineage())
