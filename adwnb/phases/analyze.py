from adwnb import gates
from adwnb.checks.roles import is_test
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import Analysis
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.gates import GateReport, RunView

_COMMANDS = {"generic": "analyze", "reproduce": "reproduce", "diagnose": "diagnose", "spike": "spike"}


@phase(kind="agent", owner="analyst", description="Investigate the task before anything is changed")
def analyze(ph: Phase, variant: str = "generic") -> Analysis:
    """Find things out: `generic`, `diagnose` (a cause), `spike` (a note), or `reproduce` (a test that fails)."""
    if variant not in _COMMANDS:
        raise UsageError(f"There is no analysis {variant!r}. {suggest(str(variant), _COMMANDS)}")
    checks = [gates.artifacts_exist, *([_a_test_fails] if variant == "reproduce" else [])]
    return ph.call(_COMMANDS[variant], ph.task, previous=ph.latest(Analysis), output_type=Analysis, gates=checks)


def _a_test_fails(envelope: Analysis, run: RunView) -> GateReport:
    report, fails = GateReport("reproduces"), not run.run_check().passed
    for path in run.changed_files:
        report.check(path, is_test(path), "" if is_test(path) else "is no test file: undo this change")
    return report.check("checks", fails, "" if fails else "they pass, so no test shows the bug")
