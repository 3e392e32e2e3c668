from adwnb import gates
from adwnb.engine.artifacts import artifacts_on, lent
from adwnb.engine.decorator import phase
from adwnb.engine.loop import improve, lowered
from adwnb.engine.phase import Phase
from adwnb.phases.fix import fix
from adwnb.phases.verify import verify_again
from adwnb.schema.checks import is_image
from adwnb.schema.envelopes import Plan, Review, handover
from adwnb.schema.errors import Rejected
from adwnb.schema.wording import plural


@phase(kind="agent", owner="reviewer", description="Judge the diff against the task, and send back what blocks it")
def review(ph: Phase, plan: Plan | str | None = None, rounds: int | None = None) -> Review:
    """Review, with rework up to `limits.review_rounds` or fewer `rounds`. Raises `Rejected` if a finding blocks."""

    earlier: list[str] = []

    def rework(verdict: Review) -> None:
        answer = fix(ph.run, verdict)
        earlier.append(
            f"An earlier review found: {'; '.join(map(str, verdict.blocking))}\nThe builder: {answer.summary}"
        )
        verify_again(ph)

    rounds = lowered(ph.config.limits.review_rounds, rounds)
    verdict = improve(lambda: read_diff(ph, plan, "\n".join(earlier)), rework, rounds)
    if not verdict.passed:
        findings = "; ".join(map(str, verdict.blocking[:3]))
        raise Rejected(f"The review says no after {plural(rounds, 'round')} of rework: {findings}", result=verdict)
    return verdict


def read_diff(ph: Phase, plan: Plan | str | None, notes: str = "") -> Review:
    """One reviewer's verdict on the present diff, from a conversation of its own."""
    tree = ph.tree
    checks = [e.note for e in ph.run.evidence if e.kind == "check" and e.tree == tree] or ["None has run on this tree."]
    arguments = ph.task, ph.diff_for_agent(), "\n".join(checks)
    artifacts = artifacts_on(ph.run.session, tree)
    with lent(ph.run.session, artifacts) as note:
        return ph.call(
            "/review",
            *arguments,
            previous=handover(plan),
            output_type=Review,
            instructions=f"{notes}\n\n{note}".strip(),
            images=[path for path in artifacts if is_image(path.name)],
            gates=[gates.verdict_consistent],
        )
