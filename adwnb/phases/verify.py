from adwnb.engine.decorator import phase
from adwnb.engine.evidence import subjects
from adwnb.engine.loop import improve
from adwnb.engine.phase import Phase
from adwnb.phases.check import check as run_check
from adwnb.phases.fix import fix
from adwnb.schema.base import listing, plural
from adwnb.schema.checks import CheckResult
from adwnb.schema.errors import Rejected


@phase(kind="code", owner="adwnb", description="Run the checks, and have the builder fix what fails")
def verify(ph: Phase, check: str = "default") -> CheckResult:
    """Check, fix and check again, up to `limits.fix_rounds` fixes. Raises `Rejected` if it stays red."""
    rounds = ph.config.limits.fix_rounds
    result = improve(lambda: run_check(ph.run, check), lambda red: fix(ph.run, red, **ph.options.given()), rounds)
    if not result.passed:
        which = f" ({listing([test.id for test in result.failures], 3)})" if result.failures else ""
        reason = f"The check set {check} fails after {plural(rounds, 'fix round')}: {result.headline}{which}."
        raise Rejected(reason, result=result)
    return result


def verify_again(ph: Phase) -> None:
    """After rework: verify each check set that the run has used."""
    for name in ph.once("sets", lambda: subjects(ph.run.session.record, "check")):
        verify(ph.run, name)
