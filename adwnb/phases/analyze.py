from pydantic import BaseModel

from adwnb import gates
from adwnb.engine.decorator import phase
from adwnb.engine.phase import Phase
from adwnb.schema.envelopes import ANALYSES, Analysis
from adwnb.schema.errors import UsageError, suggest
from adwnb.schema.gates import Gate, GateReport, RunView
from adwnb.workspace.roles import is_test


@phase(kind="agent", owner="analyst", description="Investigate the task before anything is changed")
def analyze(ph: Phase, variant: str = "generic") -> Analysis:
    """Find things out: `generic`, `diagnose` (a cause), `spike` (a note), or `reproduce` (a test that fails)."""
    if variant not in ANALYSES:
        raise UsageError(f"There is no analysis {variant!r}. {suggest(str(variant), ANALYSES)}")
    command, previous = ANALYSES[variant], ph.latest(Analysis)
    notes, own_gates = other_findings(ph, previous), analysis_gates(command)
    return ph.call(command, ph.task, previous=previous, output_type=Analysis, gates=own_gates, instructions=notes)


def analysis_gates(command: str) -> list[Gate]:
    return [gates.artifacts_exist, _a_test_fails] if command == "reproduce" else [gates.artifacts_exist]


def other_findings(ph: Phase, handed_over: BaseModel | None) -> str:
    """For an agent: the run's analyses, but for the one that it gets anyway and those that were revised since."""
    record = ph.run.session.record
    found = {step: analysis for step in record.live if (analysis := record.latest(Analysis, [step]))}
    revised = {call.continues for step in found for call in step.calls.values()}
    return "\n\n".join(
        f"Found earlier, in {step.name}: {analysis.text()}"
        for step, analysis in found.items()
        if analysis.phase_id == step.id and analysis != handed_over and revised.isdisjoint(step.calls)
    )


def _a_test_fails(envelope: Analysis, run: RunView) -> GateReport:
    report, fails = GateReport("reproduces"), not run.run_check().passed
    for path in run.changed_files:
        report.check(path, is_test(path), "" if is_test(path) else "is no test file: undo this change")
    return report.check("checks", fails, "" if fails else "they pass, so no test shows the bug")
