"""The built-in phases, one file each."""

from adwnb.phases import refresh
from adwnb.phases.address_review import address_review
from adwnb.phases.analyze import analyze
from adwnb.phases.approve import approve
from adwnb.phases.attempts import attempts
from adwnb.phases.build import build
from adwnb.phases.check import check
from adwnb.phases.classify import classify
from adwnb.phases.command import command
from adwnb.phases.document import document
from adwnb.phases.graph import graph
from adwnb.phases.plan import plan
from adwnb.phases.review import review
from adwnb.phases.ship import ship
from adwnb.phases.verify import verify

refresh.register()

__all__ = [
    "address_review",
    "analyze",
    "approve",
    "attempts",
    "build",
    "check",
    "classify",
    "command",
    "document",
    "graph",
    "plan",
    "review",
    "ship",
    "verify",
]
