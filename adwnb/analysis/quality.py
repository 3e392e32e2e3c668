"""How well gates, fixes, tests and tiers do their job."""

import pandas as pd

from adwnb.analysis.answer import Answer, rate
from adwnb.schema.config import TIERS


def gates(results: pd.DataFrame) -> Answer:
    call = ["run_id", "conversation"]
    facts = results.assign(
        failed_at=results["attempt"].mask(results["ok"]),
        last=results.groupby(call, observed=True)["attempt"].transform("max"),
    )
    calls = facts.groupby(["gate", *call], observed=True)[["failed_at", "last", "call_passed"]].max()
    fired = calls["failed_at"].notna()
    # A gate with nothing to say leaves no row, so a call that passed in the end counts as well as a later answer.
    corrected = fired & ((calls["failed_at"] < calls["last"]) | calls["call_passed"])
    counts = pd.DataFrame({"calls": 1, "fired": fired, "corrected": corrected}, index=calls.index)
    frame = counts.groupby("gate", observed=True).sum().sort_values("fired", ascending=False, kind="stable")
    frame["fire_rate"] = rate(frame["fired"], frame["calls"])
    frame["correction_rate"] = rate(frame["corrected"], frame["fired"])
    note = "The agent calls in which a gate said no, and those in which a later answer satisfied it."
    return Answer("Gates", note, frame, "fire_rate", "{corrected:,} of {fired:,} corrected")


def fix_loops(phases: pd.DataFrame) -> Answer:
    loop = ["run_id", "parent"]
    verifies = phases[phases["function"] == "adwnb.verify"][["run_id", "phase_id"]].set_axis(loop, axis=1)
    inner = phases[[*loop, "function", "holds"]].merge(verifies, on=loop)
    inner["fixes"] = (inner["function"] == "adwnb.fix").astype(int)
    inner["fixes"] = inner.groupby(loop)["fixes"].cumsum()
    checks = inner[(inner["function"] == "adwnb.check") & inner["holds"].notna()]
    verdicts = checks.groupby([*loop, "fixes"])[["holds"]].last()
    frame = verdicts.groupby("fixes").agg(loops=("holds", "size"), passed=("holds", "sum"))
    frame["pass_rate"] = rate(frame["passed"], frame["loops"])
    frame["cumulative_rate"] = frame["passed"].cumsum() / frame["loops"].max()
    note = "The share of verify loops that are green within so many fixes, and what each further round wins."
    return Answer("Fix loops", note, frame, "cumulative_rate", "+{passed:,} of {loops:,}")


def flaky_tests(tests: pd.DataFrame) -> Answer:
    ran = tests[~tests["cached"] & (tests["outcome"] != "skipped") & tests["phase_id"].notna()]
    facts = ran[["test"]].assign(flaky=ran["label"] == "flaky")
    frame = facts.groupby("test", observed=True).agg(checks=("flaky", "size"), flaky=("flaky", "sum"))
    frame = frame[frame["flaky"] > 0].sort_values("flaky", ascending=False, kind="stable")
    frame["flake_rate"] = rate(frame["flaky"], frame["checks"])
    note = "Tests that failed, and passed when retried on the same tree. Cached results are not counted again."
    return Answer("Flaky tests", note, frame, "flake_rate", "{flaky:,} of {checks:,}")


def tiers(phases: pd.DataFrame) -> Answer:
    """A build is judged by the last check before the run's next build or adoption."""
    function = phases["function"]
    begins = (phases["command"] == "implement") | (function == "adwnb.adopt")
    turn = begins.astype(int).groupby(phases["run_id"]).cumsum()
    last_check = phases["holds"].where(function == "adwnb.check").groupby([phases["run_id"], turn]).transform("last")
    builds = phases[begins]
    climbed = (builds["function"] == "adwnb.escalate").groupby(builds["run_id"]).shift(-1, fill_value=False)
    enough = last_check[begins].mask(climbed | (builds["status"] == "rejected"), False)
    facts = builds[["tier"]].assign(enough=enough)[builds["function"] != "adwnb.adopt"]
    frame = facts.groupby("tier", observed=True).agg(
        builds=("enough", "size"), judged=("enough", "count"), enough=("enough", "sum")
    )
    frame = frame.loc[[tier for tier in TIERS if tier in frame.index]]
    frame["enough_rate"] = rate(frame["enough"], frame["judged"])
    note = "Builds that passed their gates and, with any fixes, the checks. On a ladder, higher tiers get harder tasks."
    return Answer("How often each tier is enough", note, frame, "enough_rate", "{enough:,} of {judged:,}")
