"""The history of real runs against the scripted model."""

import sys
from collections import Counter

import genai_prices
import pytest

import adwnb as adw
from adwnb.schema.base import now
from adwnb.testing import Reply
from tests.engine.test_forks import BASE, LIGHT, by_model, configure
from tests.project import BUGGY, FIXED, TASK, change, cli, commit, git, write

TABLES = ("runs", "phases", "gate_results", "tests", "calls", "tools", "approvals")


@pytest.fixture(autouse=True)
def quick_checks(repo):
    configure(repo)


def billed(request):
    usage = genai_prices.Usage(
        input_tokens=request.usage["prompt_tokens"],
        cache_read_tokens=request.usage["prompt_tokens_details"]["cached_tokens"],
        output_tokens=request.usage["completion_tokens"],
    )
    return float(genai_prices.calc_price(usage, request.body["model"]).total_price)


def assert_statuses_agree(repo):
    runs = adw.history(repo=repo).runs
    assert list(runs.status) == [adw.open(run_id, repo=repo).state.status for run_id in runs.run_id]
    return list(runs.status)


def test_calls_add_up_to_the_bill_with_a_rewind_forks_and_attempts(repo, model):
    model.script["implement"] = by_model(light=BUGGY + "#\n", base=FIXED)
    run = adw.start(TASK, repo=repo, approvals="auto")
    adw.plan(run)
    run = adw.start(TASK, repo=repo, approvals="auto")
    plan = adw.approve(run, adw.plan(run, instructions="again"))
    fork = run.fork()
    adw.build(fork, plan, model="light")
    run.adopt(adw.attempts(run, plan, models=["light", "base"]).best)
    run.finish()

    history, bill = adw.history(repo / "runs"), sum(map(billed, model.requests))
    assert bill > 0
    for frame in (history.calls, history.phases, history.runs):
        assert frame.cost_usd.sum() == pytest.approx(bill, rel=1e-9)
    assert history.calls.run_id.value_counts().to_dict() == Counter(request.run_id for request in model.requests)
    assert history.calls.filter(like="_tokens").sum().sum() == sum(r.usage["total_tokens"] for r in model.requests)
    assert len(history.calls.merge(history.phases, on=["run_id", "phase_id"])) == len(model.requests)
    plans = history.phases[history.phases.name == "plan"]
    assert plans[["run_id", "superseded"]].values.tolist() == [[run.id, True], [run.id, False]]
    assert history.approvals[["run_id", "via"]].values.tolist() == [[run.id, "auto"]]
    assert history.waiting().frame.empty

    forks_bill = sum(billed(request) for request in model.requests if request.run_id == fork.id)
    by = history.cost_per_change().frame
    assert by[["runs", "accepted"]].T.to_dict("list") == {BASE: [1, 1], LIGHT: [1, 0]}
    assert by.usd_per_change.dropna().to_dict() == {BASE: pytest.approx(bill - forks_bill)}
    for group in ("workflow", "week"):
        assert list(history.cost_per_change(group).frame.usd_per_change) == [pytest.approx(bill)]
    tiers = history.tiers().frame[["builds", "judged", "enough"]]
    assert tiers.T.to_dict("list") == {"light": [2, 1, 0], "base": [1, 1, 1]}
    cached = sum(request.usage["prompt_tokens_details"]["cached_tokens"] for request in model.requests)
    assert history.cache_hits().frame.cached_tokens.sum() == cached > 0
    assert sorted(assert_statuses_agree(repo)) == ["accepted", "rejected", "running", "running"]
    assert git(repo, "status", "--porcelain") == ""

    empty = adw.history(repo / "nowhere")
    for name in TABLES:
        assert getattr(empty, name).empty
        assert getattr(empty, name).dtypes.map(str).to_dict() == getattr(history, name).dtypes.map(str).to_dict()


def test_gates_and_fix_loops(repo, model):
    model.script["implement"] = [[write("calc.py", BUGGY + "#\n")], change("other.py"), change("calc.py")]
    model.script["fix"] = by_model(base=FIXED)
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.verify(run)
    model.script["implement"] = [[write("calc.py", FIXED)], change("other.py")]
    with pytest.raises(adw.Rejected):
        adw.build(adw.start("another", repo=repo))

    history = adw.history(repo=repo)
    assert list(history.gates().frame.loc["diff_matches_claims", ["calls", "fired", "corrected"]]) == [3, 2, 1]
    assert list(history.gate_results.groupby("run_id").call_passed.all().sort_values()) == [False, True]
    assert history.fix_loops().frame[["loops", "passed"]].T.to_dict("list") == {0: [1, 0], 1: [1, 1]}


def test_a_climb_counts_against_the_lower_tier(repo, model):
    configure(repo, 'model_set = "ladder"')
    model.script["implement"] = by_model(light=None, base=FIXED)
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.verify(run)
    assert adw.history(repo=repo).tiers().frame.enough_rate.to_dict() == {"light": 0, "base": 1}


def test_an_unknown_cost_is_missing(repo, model):
    model.script["implement"] = [Reply(calls=[write("calc.py", FIXED)], usage=False), change("calc.py")]
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    run.finish()
    history = adw.history(repo=repo)
    assert list(history.calls.cost_usd.isna()) == [True, False]
    assert history.runs.cost_usd.isna().all()
    answer = history.cost_per_change().frame
    assert (list(answer.unpriced_calls), list(answer.usd_per_change.isna())) == ([1], [True])


def test_a_wait_ends_with_the_decision_and_not_with_the_resume(repo, model):
    def notebook():
        run = adw.start(TASK, repo=repo, run_id="one")
        adw.approve(run, adw.plan(run))

    with pytest.raises(adw.Paused):
        notebook()
    (repo / "runs/one/state.json").unlink()
    assert assert_statuses_agree(repo) == ["waiting"]
    assert list(adw.history(repo=repo).waiting().frame.loc["plan", ["decided", "still_waiting"]]) == [0, 1]
    assert cli(repo, "approve", "one").returncode == 0
    resumed = now()
    notebook()
    history = adw.history(repo=repo)
    assert history.approvals.requested_at[0] < history.approvals.decided_at[0] < resumed
    assert list(history.waiting().frame.loc["plan", ["decided", "still_waiting"]]) == [1, 0]


@pytest.mark.slow
def test_a_flaky_test_is_counted_once(repo, model):
    flaky = (
        "import os, calc\n\n\ndef test_shaky():\n"
        "    if calc.add(1, 1) == 2 and not os.path.exists('seen'):\n"
        "        open('seen', 'w').close()\n        assert False\n"
    )
    settings = f'checks.default = ["{sys.executable} -m pytest -q"]\n'
    commit(repo, {"tests/test_shaky.py": flaky, "adwnb.toml": settings, ".gitignore": "seen\n"})
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    adw.check(run)
    adw.check(run)
    frame = adw.history(repo=repo).flaky_tests().frame
    assert frame[["checks", "flaky"]].T.to_dict("list") == {"tests/test_shaky.py::test_shaky": [1, 1]}
