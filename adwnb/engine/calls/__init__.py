"""One agent call: who answers, what it may write and spend, and its corrections."""
