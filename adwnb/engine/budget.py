"""What a run may still spend. Parallel attempts draw on the budget of the run that made them."""

from dataclasses import dataclass

from adwnb.engine.session import Session
from adwnb.journal.record import Record
from adwnb.journal.runs import find_journal
from adwnb.journal.step import Step
from adwnb.schema.errors import Failed
from adwnb.schema.usage import money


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


def require_budget(session: Session, step: Step) -> None:
    payer = session.payer or session
    spent, limits = spending(session), payer.config.limits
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
