"""The `local` backend: a small model that runs on this machine, for people with no key."""

from adwnb.agents.local.backend import LocalBackend

__all__ = ["LocalBackend"]
