"""What a call of a phase means for a run that has steps already: replay, continue, rewind or append."""
