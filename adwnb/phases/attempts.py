import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import get_args

from adwnb.engine.decorator import phase
from adwnb.engine.parallel import in_parallel
from adwnb.engine.phase import Phase
from adwnb.engine.replay.fingerprints import fingerprint
from adwnb.engine.replay.invocation import AgentOptions
from adwnb.engine.run import Run
from adwnb.phases.build import build
from adwnb.phases.verify import verify
from adwnb.schema.attempts import Attempt, Attempts, Standing
from adwnb.schema.checks import CheckResult
from adwnb.schema.envelopes import Plan
from adwnb.schema.errors import Failed, Paused, Rejected, UsageError
from adwnb.schema.names import first_free
from adwnb.schema.text import clip, one_line

MOST_ATTEMPTS = 16


@dataclass(frozen=True)
class _Entry:
    label: str
    options: AgentOptions
    fork: Run


@phase(kind="agent", owner="builder", description="Build and verify the plan in several forks at once, and rank them")
def attempts(
    ph: Phase,
    plan: Plan | str | None = None,
    models: Sequence[str] = (),
    instructions: Sequence[str] | str = (),
    check: str = "default",
) -> Attempts:
    """Try each model with each of the instructions, all under this run's budget. `run.adopt` takes one over."""
    entries = [_enter(ph, plan, label, options) for label, options in _variants(ph, models, instructions).items()]
    jobs = {entry.label: partial(_attempt, entry, plan, check, redo=ph.redo) for entry in entries}
    errors = in_parallel(f"{ph.id}: {len(entries)} forks", jobs, lambda: _end_commands(entries))
    for error in errors.values():
        if not isinstance(error, Rejected | Paused | Failed):
            raise error
    ranked = sorted((_summed_up(entry, errors.get(entry.label)) for entry in entries), key=_rank)
    if not ranked[0].passed and (stopped := next((one for one in ranked if one.standing == "failed"), None)):
        raise Failed(f"No attempt has passed, and {stopped.label} could not finish. {stopped.note}")
    return Attempts(ranked=ranked)


def _variants(ph: Phase, models: Sequence[str], instructions: Sequence[str] | str) -> dict[str, AgentOptions]:
    names, notes = ([given] if isinstance(given, str) else list(given) for given in (models, instructions))
    pairs = list(product(names or [ph.options.model or ""], notes or [""]))
    if not (names or notes) or len(pairs) > MOST_ATTEMPTS:
        raise UsageError(f"attempts takes models=[...], instructions=[...] or both, for 1 to {MOST_ATTEMPTS} attempts.")
    variants: dict[str, AgentOptions] = {}
    for model, note in pairs:
        stem = ", ".join(filter(None, [model, one_line(note, 30) if len(notes) > 1 or not model else ""])) or "default"
        label = first_free(stem, " ({})", variants.get)
        variants[label] = replace(ph.options, model=model or None, instructions=note)
    return variants


def _enter(ph: Phase, plan: object, label: str, options: AgentOptions) -> _Entry:
    """The fork is named for what it is asked, so adding a model to the list pays for that one alone."""
    return _Entry(label, options, ph.fork(f"{label} {fingerprint([plan, options.given()])[:6]}"))


def _attempt(entry: _Entry, plan: object, check: str, *, redo: bool) -> None:
    build(entry.fork, plan, redo=redo, **entry.options.given())
    verify(entry.fork, check)


def _end_commands(entries: list[_Entry]) -> None:
    for entry in entries:
        entry.fork.session.end_commands()


def _summed_up(entry: _Entry, error: BaseException | None) -> Attempt:
    session = entry.fork.session
    record, own = session.record, [step for step in session.record.live if not step.start.inherited]
    checked = record.latest(CheckResult, own)
    standing: Standing = "waiting" if isinstance(error, Paused) else "failed" if error else "passed"
    if isinstance(error, Rejected):
        standing = "red" if error.result else "refused"
    trees = record.start.base_tree, record.tree
    return Attempt(
        run_id=entry.fork.id,
        label=entry.label,
        model=next((call.model for step in reversed(own) for call in step.calls.values()), entry.options.model),
        instructions=entry.options.instructions,
        standing=standing,
        note=str(error or (checked and checked.headline)),
        tests_passed=checked.tests_passed if checked else 0,
        tests_failed=len(checked.failures) if checked else 0,
        fix_rounds=sum(step.key == "fix" for step in own),
        cost_usd=record.cost_usd,
        tokens=record.tokens,
        seconds=sum((step.end.at - step.start.at).total_seconds() for step in own if step.end and not step.parent),
        changed_files=list(session.repository.changes(*trees)),
        diff=clip(session.repository.diff(*trees), 200_000),
    )


def _rank(attempt: Attempt) -> tuple[float, ...]:
    cost = math.inf if attempt.cost_usd is None else attempt.cost_usd
    return get_args(Standing).index(attempt.standing), attempt.tests_failed, cost, attempt.tokens
