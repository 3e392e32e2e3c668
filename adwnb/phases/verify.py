from adwnb.engine.decorator import phase
from adwnb.engine.evidence import subjects
from adwnb.engine.loop import improve
from adwnb.engine.phase import Phase
from adwnb.phases.build import climb
from adwnb.phases.check import check as run_check
from adwnb.phases.fix import fix
from adwnb.phases.waive import waive
from adwnb.schema.approvals import Feedback
from adwnb.schema.base import listing, plural
from adwnb.schema.checks import CheckResult
from adwnb.schema.errors import Rejected


@phase(kind="code", owner="adwnb", description="Run the checks, and have the builder fix what fails")
def verify(ph: Phase, check: str = "default") -> CheckResult:
    """Check, fix and check again, up to `limits.fix_rounds` fixes. Raises `Rejected` if it stays red.

    Objections go to the builder first, and to a person if they stay.
    """
    try:
        return _fix_until_green(ph, check)
    except Rejected as rejection:
        climb(ph, rejection)
    return verify(ph.run, check, **ph.options.given())


def _fix_until_green(ph: Phase, check: str) -> CheckResult:
    rounds, trees = ph.config.limits.fix_rounds, list[str]()
    by_hand = ph.once("by_hand", lambda: ph.run.session.record.follows_hand_edit)

    def judge() -> CheckResult:
        result = run_check(ph.run, check)
        # The builder is not asked twice about the same tree, nor to undo what a person wrote.
        stays = result.tree in trees or len(trees) == rounds or (by_hand and not trees)
        trees.append(result.tree)
        return put_to_a_person(ph, result) if result.objections and stays else result

    result = improve(judge, lambda red: fix(ph.run, red, **ph.options.given()), rounds)
    if not result.passed:
        which = f" ({listing([test.id for test in result.failures], 3)})" if result.failures else ""
        reason = f"The check set {check} fails after {plural(rounds, 'fix round')}: {result.headline}{which}."
        raise Rejected(reason, result=result)
    return result


def put_to_a_person(ph: Phase, result: CheckResult) -> CheckResult:
    """Ask for a waiver of the objections, and verify what comes of it."""
    waiver = waive(ph.run, result.objections, result.tree)
    if waiver and waiver.passed:
        return run_check(ph.run, result.check)
    if waiver:
        fix(ph.run, Feedback(requested_changes=waiver.decision.note))
    return verify(ph.run, result.check)


def verify_again(ph: Phase) -> None:
    """After rework: verify each check set that the run has used."""
    for name in ph.once("sets", lambda: subjects(ph.run.session.record, "check")):
        verify(ph.run, name)
