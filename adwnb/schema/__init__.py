"""What the other layers agree on: configuration, results, events, state and errors."""
