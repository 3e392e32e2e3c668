"""Agent CLIs as backends: one runner, and an adapter for each."""
