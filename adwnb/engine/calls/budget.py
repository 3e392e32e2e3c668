"""What a run may still spend. Parallel attempts draw on the budget of the run that made them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adwnb.engine.launch import current_purse
from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.journal.runs import find_journal
from adwnb.journal.step import Step
from adwnb.schema.errors import Failed, UsageError
from adwnb.schema.wording import money


@dataclass(frozen=True)
class Spending:
    usd: float
    tokens: int
    is_known: bool


def spending(session: Session) -> Spending:
    payer = session.payer or session
    records = [payer.record, *_attempts(payer)]
    return Spending(
        sum(record.known_usd for record in records),
        sum(record.tokens for record in records),
        all(record.cost_is_known for record in records),
    )


def report_spending(session: Session) -> Spending:
    """The same, and the run's batch is told, so that its other runs need not wait for this one's next call."""
    spent = spending(session)
    if purse := current_purse():
        with suppress(Failed):  # it is the next call that must not be made
            purse.tally((session.payer or session).run_id, spent.usd)
    return spent


def spent_by(runs: Path, run_id: str) -> float:
    """The known cost of a run and its attempts, which is nothing if there is no such run to read."""
    try:
        journal = find_journal(runs, run_id)
    except UsageError:
        return 0.0
    return journal.record.known_usd + sum(spent_by(runs, fork) for fork in journal.record.attempts) if journal else 0.0


def require_budget(session: Session, step: Step) -> None:
    payer = session.payer or session
    spent, limits = spending(session), payer.config.limits
    if (purse := current_purse()) and (total := purse.tally(payer.run_id, spent.usd)) >= purse.usd:
        what = f"batch's budget of {money(purse.usd)} is spent ({money(total)})"
        raise Failed(f"{step.name}: the {what}. To go on, run the batch again with a higher --budget.")
    if spent.usd >= limits.usd:
        what, key = f"budget of {money(limits.usd)} is spent ({money(spent.usd)})", "usd"
    elif spent.tokens >= limits.tokens:
        what, key = f"budget of {limits.tokens:,} tokens is spent", "tokens"
    elif step.model_calls >= limits.turns:
        what, key = f"limit of {limits.turns} turns is reached", "turns"
    else:
        return
    resume = f"adwnb resume {payer.run_id} --reload-config"
    raise Failed(f"{step.name}: the {what}. To go on, raise limits.{key} and run `{resume}`.")


def _attempts(payer: Session) -> list[Record]:
    for run_id in payer.record.attempts:
        if run_id not in payer.attempts and (journal := find_journal(payer.folder.parent, run_id)):
            payer.attempts[run_id] = journal.record
    return list(payer.attempts.values())
