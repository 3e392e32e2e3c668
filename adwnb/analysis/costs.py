"""What runs cost, in money and in people's time."""

import pandas as pd

from adwnb.analysis.answer import Answer, rate
from adwnb.analysis.tables import TOKENS
from adwnb.schema.errors import UsageError, suggest

GROUPS = ("model", "workflow", "week")
_NOTES = {
    "model": "A run's whole cost, with its rewinds and attempts, goes to the model that last built in it.",
    "workflow": "Rejected runs, superseded phases and losing attempts count.",
    "week": "By the Monday (UTC) of the week in which a run began.",
}


def cost_per_change(runs: pd.DataFrame, calls: pd.DataFrame, by: str) -> Answer:
    if by not in GROUPS:
        raise UsageError(f"Costs cannot be grouped by {by!r}. {suggest(str(by), GROUPS)}")
    runs = runs.set_index("run_id")
    unpriced = calls["run_id"][calls["cost_usd"].isna()].value_counts()
    facts = pd.DataFrame(
        {
            "runs": ~runs["is_attempt"],
            "accepted": (runs["status"] == "accepted") & runs["changed"] & ~runs["dry_run"],
            "known_usd": calls.groupby("run_id")["cost_usd"].sum().reindex(runs.index, fill_value=0),
            "unpriced_calls": unpriced.reindex(runs.index, fill_value=0),
        }
    )
    frame = facts.groupby(_group_of(runs, by).rename(by)).sum()
    known = frame.pop("known_usd")
    frame["cost_usd"] = known.mask(frame["unpriced_calls"] > 0)
    frame["usd_per_change"] = rate(frame["cost_usd"], frame["accepted"])
    title = f"Cost per accepted change, by {by}"
    return Answer(title, _NOTES[by], frame, "usd_per_change", "{accepted:,} accepted of {runs:,}", in_time=by == "week")


def _group_of(runs: pd.DataFrame, by: str) -> "pd.Series[str]":
    """An attempt is in the group of the run that it was made for."""
    if by == "week":
        began = runs["started_at"]
        own = (began - pd.to_timedelta(began.dt.day_of_week, unit="D")).dt.strftime("%Y-%m-%d").astype("string")
    else:
        own = runs[by].astype("string")
    parents = runs["parent"].where(runs["is_attempt"]).map(own).astype("string")
    return parents.fillna(own).fillna("(no build)")


def cache_hits(calls: pd.DataFrame) -> Answer:
    counted = calls[calls["cache_read_tokens"].notna() & calls["input_tokens"].notna()]
    facts = counted[["model", "cache_read_tokens"]].assign(prompt_tokens=sum(counted[n].fillna(0) for n in TOKENS[:3]))
    frame = facts.groupby("model", observed=True).agg(
        calls=("prompt_tokens", "size"),
        prompt_tokens=("prompt_tokens", "sum"),
        cached_tokens=("cache_read_tokens", "sum"),
    )
    frame["hit_rate"] = rate(frame["cached_tokens"], frame["prompt_tokens"])
    note = "The share of prompt tokens read from the provider's cache, in the calls that report it."
    return Answer("Cache hit rate", note, frame, "hit_rate", "{calls:,} calls")


def waiting(approvals: pd.DataFrame) -> Answer:
    asked = approvals[approvals["via"] != "auto"]
    minutes = asked.assign(minutes=asked["wait_seconds"] / 60)
    frame = minutes.groupby("subject", observed=True).agg(
        decided=("minutes", "count"),
        still_waiting=("waiting", "sum"),
        total_minutes=("minutes", "sum"),
        longest_minutes=("minutes", "max"),
        median_minutes=("minutes", "median"),
    )
    note = "The median time from a request to its decision. Automatic approvals are left out."
    return Answer("Waiting for people", note, frame, "median_minutes", "{decided:,} decided")
