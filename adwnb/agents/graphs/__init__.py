"""Agent graphs: an agent's own loop as data, run on the built-in agent's functions."""
