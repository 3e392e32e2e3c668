"""What a run puts on GitHub, and takes from there."""
