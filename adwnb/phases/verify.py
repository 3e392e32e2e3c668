from adwnb.engine.decorator import phase
from adwnb.engine.evidence import subjects
from adwnb.engine.loop import checked_rounds, improve, lowered
from adwnb.engine.phase import Phase
from adwnb.phases.build import climb
from adwnb.phases.check import check as run_check
from adwnb.phases.fix import fix, fix_afresh
from adwnb.phases.waive import waive
from adwnb.schema.approvals import Feedback
from adwnb.schema.checks import CheckResult
from adwnb.schema.errors import Rejected
from adwnb.schema.wording import listing, plural


@phase(kind="code", owner="adwnb", description="Run the checks, and have the builder fix what fails")
def verify(ph: Phase, check: str = "default", rounds: int | None = None, fixer_rounds: int = 0) -> CheckResult:
    """Check, fix and check again, up to `limits.fix_rounds` fixes or fewer `rounds`. Raises `Rejected` if it stays red.

    Each of the `fixer_rounds` after those goes to a fresh agent that diagnoses first.
    Objections go to the builder first, and to a person if they stay.
    """
    limit, further = ph.config.limits.fix_rounds, checked_rounds(fixer_rounds)
    own = lowered(limit, rounds)
    if rounds is not None or further:
        ph.once(f"rounds-{check}", lambda: {"rounds": rounds, "fixer_rounds": further})
    try:
        return _fix_until_green(ph, check, own, own + further if limit else 0)
    except Rejected as rejection:
        climb(ph, rejection)
    return verify(ph.run, check, rounds, fixer_rounds, **ph.options.given())


def _fix_until_green(ph: Phase, check: str, by_builder: int, rounds: int) -> CheckResult:
    trees: list[str] = []
    by_hand = ph.once("by_hand", lambda: ph.run.session.record.follows_hand_edit)

    def judge() -> CheckResult:
        result = run_check(ph.run, check)
        # The builder is not asked twice about the same tree, nor to undo what a person wrote.
        stays = result.tree in trees or len(trees) == rounds or (by_hand and not trees)
        trees.append(result.tree)
        return put_to_a_person(ph, result) if result.objections and stays else result

    def repair(red: CheckResult) -> None:
        (fix if len(trees) <= by_builder else fix_afresh)(ph.run, red, **ph.options.given())

    result = improve(judge, repair, rounds)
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
    return _verify_as_before(ph, result.check)


def verify_again(ph: Phase) -> None:
    """After rework: verify each check set that the run has used."""
    for name in ph.once("sets", lambda: subjects(ph.run.session.record, "check")):
        _verify_as_before(ph, name)


def _verify_as_before(ph: Phase, check: str) -> CheckResult:
    """The rounds that the notebook set for this check set hold after rework too."""
    key = f"once-rounds-{check}"
    asked = [step.memory[key].value for step in ph.run.session.record.live if key in step.memory]
    return verify(ph.run, check, **(asked[-1] if asked else {}))
