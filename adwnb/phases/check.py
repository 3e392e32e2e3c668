from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.checks import CheckResult


@phase(kind="code", owner="adwnb", description="Run a set of the project's own tests and linters")
def check(ph: Phase, check: str = "default") -> CheckResult:
    """Run a check set once on the present tree. A failure is no error: look at `.passed`."""
    return ph.check(check)
