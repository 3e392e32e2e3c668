"""What a person sees, in a notebook, a terminal or a log."""
