"""Gates: `gate(envelope, run) -> GateReport`. What one finds wrong goes back to the agent as a correction."""

from adwnb.gates.artifacts import artifacts_exist, files_non_empty, json_parses
from adwnb.gates.claims import changes_something, diff_matches_claims, tests_pass, verdict_consistent
from adwnb.schema.gates import GateReport

__all__ = [
    "GateReport",
    "artifacts_exist",
    "changes_something",
    "diff_matches_claims",
    "files_non_empty",
    "json_parses",
    "tests_pass",
    "verdict_consistent",
]
