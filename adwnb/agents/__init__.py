"""Slash commands, and the backends that answer them."""
