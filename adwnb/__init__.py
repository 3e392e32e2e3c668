"""adwnb."""
