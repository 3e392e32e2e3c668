"""A scripted model, for testing notebooks, phases and commands with no key and no cost."""

from adwnb.testing.model import ScriptedModel
from adwnb.testing.steps import Call, Fault, Reply, Request, Step, call

__all__ = ["Call", "Fault", "Reply", "Request", "ScriptedModel", "Step", "call"]
