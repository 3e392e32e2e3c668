"""The names that `import adwnb` offers and that need the engine."""

from adwnb.agents.functions import tool
from adwnb.agents.graphs.package import load_graph
from adwnb.agents.graphs.registry import node
from adwnb.engine.decorator import phase
from adwnb.engine.inspection.inbox import inbox
from adwnb.engine.phase import Phase
from adwnb.engine.run import Run
from adwnb.engine.start import open_run as open
from adwnb.engine.start import start
from adwnb.example import example_task
from adwnb.flows.catalogue import flow
from adwnb.flows.compose import compose
from adwnb.phases import (
    address_review,
    analyze,
    approve,
    attempts,
    build,
    check,
    classify,
    command,
    document,
    graph,
    plan,
    review,
    ship,
    verify,
)
from adwnb.schema.checks import CheckResult
from adwnb.schema.envelopes import Analysis, Change, Classification, Envelope, Finding, Plan, Review
from adwnb.schema.errors import AdwnbError, Failed, Paused, Rejected, UsageError
from adwnb.schema.gates import GateReport
from adwnb.ui import results

results.register()

__all__ = [
    "AdwnbError",
    "Analysis",
    "Change",
    "CheckResult",
    "Classification",
    "Envelope",
    "Failed",
    "Finding",
    "GateReport",
    "Paused",
    "Phase",
    "Plan",
    "Rejected",
    "Review",
    "Run",
    "UsageError",
    "address_review",
    "analyze",
    "approve",
    "attempts",
    "build",
    "check",
    "classify",
    "command",
    "compose",
    "document",
    "example_task",
    "flow",
    "graph",
    "inbox",
    "load_graph",
    "node",
    "open",
    "phase",
    "plan",
    "review",
    "ship",
    "start",
    "tool",
    "verify",
]
