"""Git, processes and the folders that a run works in."""
