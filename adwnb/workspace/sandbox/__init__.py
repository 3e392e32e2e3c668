"""The sandbox: one policy, and the mechanisms that can hold it."""

from adwnb.workspace.sandbox.policy import Confined, Mechanism, Policy
from adwnb.workspace.sandbox.probe import Probed, describe_sandbox, find_sandbox, required_sandbox

__all__ = ["Confined", "Mechanism", "Policy", "Probed", "describe_sandbox", "find_sandbox", "required_sandbox"]
