"""The `adwnb` command: parse, call, print."""
