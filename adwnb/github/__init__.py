"""GitHub: its API, and text that is safe to post there."""
