"""Forks, attempts, adoption, questions and the ladder."""

import json
import threading

import pytest

import adwnb as adw
from adwnb.testing import Reply
from tests.project import BUGGY, FIXED, TASK, change, commit, events, git, names, put, write

TIERS = '[models]\nlight = "gpt-5.4-nano"\nbase = "gpt-5.4-mini"\nheavy = "gpt-5.4"\n'
LIGHT, BASE, HEAVY = "gpt-5.4-nano", "gpt-5.4-mini", "gpt-5.4"


@pytest.fixture(autouse=True)
def quick_checks(repo):
    configure(repo)


def configure(repo, more=""):
    commit(repo, {"adwnb.toml": f"{more}\nchecks.default = [\"grep -q 'a + b' calc.py\"]\n{TIERS}"})


def by_model(**texts):
    """A builder that writes calc.py, or with None nothing, depending on the tier that is asked."""
    texts = {{"light": LIGHT, "base": BASE, "heavy": HEAVY}[tier]: text for tier, text in texts.items()}

    def step(request):
        text = texts[request.body["model"]]
        if text is None:
            return change()
        return change("calc.py") if request.messages[-1]["role"] == "tool" else [write("calc.py", text)]

    return [step]


def asked(model, command):
    return [request.body["model"] for request in model.requests if request.command == command]


def test_a_fork_shares_the_earlier_phases_at_no_cost(repo, model):
    run = adw.start(TASK, repo=repo)
    plan = adw.plan(run)
    adw.build(run, plan)
    fork = run.fork(at="build")
    assert ((fork.worktree / "calc.py").read_text(), fork.state.cost_usd, names(fork)) == (BUGGY, 0, ["plan"])
    assert adw.plan(fork) == plan
    adw.build(fork, plan, instructions="another way")
    fork.finish()
    assert {event["command"] for event in events(fork, "model_called")} == {"implement"}
    assert (run.fork(at="build").id, names(run)) == (fork.id, ["plan", "build"])
    assert run.fork(at="build", name="other").id != fork.id
    assert adw.start(TASK, repo=repo).id == run.id

    calls = len(model.requests)
    adw.build(run.fork(at="build"), plan, instructions="another way")
    assert len(model.requests) == calls


def test_a_fork_of_the_present_is_the_same_when_all_runs_again(repo, model):
    def notebook():
        run = adw.start(TASK, repo=repo)
        adw.plan(run)
        fork = run.fork()
        adw.build(run)
        return fork

    assert notebook().id == notebook().id


def test_a_fork_after_the_build_continues_its_conversation(repo, model):
    model.script["implement"] = by_model(base=BUGGY + "#\n")
    model.script["fix"] = by_model(base=FIXED)
    run = adw.start(TASK, repo=repo)
    adw.build(run)
    assert adw.verify(run.fork()).passed
    assert model.requests[-1].messages[:2] == model.requests[0].messages
    assert (run.worktree / "calc.py").read_text() == BUGGY + "#\n"


def test_attempts_run_together_and_rank_by_evidence_then_cost(repo, model):
    together, build = (
        threading.Barrier(3, timeout=30),
        by_model(light=BUGGY + "#\n", base=FIXED, heavy=FIXED + "#\n")[0],
    )

    def step(request):
        if len(request.messages) == 2:
            together.wait()
        return build(request)

    model.script["implement"] = [step]
    run = adw.start(TASK, repo=repo)
    tried = adw.attempts(run, models=["heavy", "light", "base"])
    assert tried.frame[["model", "standing"]].values.tolist() == [[BASE, "passed"], [HEAVY, "passed"], [LIGHT, "red"]]
    assert run.diff() == ""

    run.adopt(tried.best)
    adw.verify(run)
    assert events(run, "checks_ran")[-1]["cached"]
    model.script["review"] = [
        {"summary": "", "approved": False, "findings": [{"severity": "blocking", "summary": "x"}]},
        {"summary": "", "approved": True},
    ]
    adw.review(run)
    assert asked(model, "fix")[-1] == BASE
    assert "return a + b" in json.dumps([r for r in model.requests if r.command == "fix"][-1].messages[:3])
    run.finish()
    assert git(repo, "show", f"{run.state.branch_name}:calc.py") == FIXED.strip()


def test_a_further_model_is_the_only_one_paid_for(repo, model):
    model.script["implement"] = by_model(light=FIXED, base=FIXED)
    adw.attempts(adw.start(TASK, repo=repo), models=["light"])
    assert len(adw.attempts(adw.start(TASK, repo=repo), models=["light", "base"])) == 2
    assert asked(model, "implement") == [LIGHT, LIGHT, BASE, BASE]


def test_attempts_share_one_budget(repo, model):
    configure(repo, "limits.tokens = 9000")
    model.script["implement"] = [[write("calc.py", BUGGY)]]
    run = adw.start(TASK, repo=repo)
    with pytest.raises(adw.Failed, match="9,000 tokens"):
        adw.attempts(run, instructions=["one way", "another", "a third"])
    sizes = [request.usage["total_tokens"] for request in model.requests]
    assert 9000 <= sum(sizes) < 9000 + 3 * max(sizes)
    with pytest.raises(adw.Failed, match="9,000 tokens"):
        adw.plan(adw.open(run.id, repo=repo))


def test_what_gates_refused_cannot_be_adopted(repo, model):
    model.script["implement"] = [[write("calc.py", FIXED)], change("other.py")]
    run = adw.start(TASK, repo=repo)
    tried = adw.attempts(run, models=["base"])
    assert tried.best.standing == "refused"
    with pytest.raises(adw.Rejected, match="other"):
        run.adopt(tried)


def test_a_question_continues_a_conversation_and_changes_nothing(repo, model):
    model.script["ask"] = [Reply("Because {a} was `wrong`."), [write("calc.py", "")], {"summary": "No."}]
    run = adw.start(TASK, repo=repo)
    adw.plan(run)
    adw.build(run)
    run.finish()
    assert run.ask("Why?").summary == "Because {a} was `wrong`."
    assert model.requests[-1].messages[:2] == model.requests[1].messages
    assert run.ask("Sure?").summary == "No."
    assert "Because" in json.dumps(model.requests[-1].messages)
    calls = len(model.requests)
    assert adw.open(run.id, repo=repo).ask("Why?").summary.startswith("Because")
    assert (len(model.requests), run.state.status, (run.worktree / "calc.py").read_text()) == (calls, "accepted", FIXED)
    run.ask("Why?", phase="plan")
    assert model.requests[-1].messages[:2] == model.requests[0].messages


def sdlc(repo, **build_options):
    run = adw.start(TASK, repo=repo)
    adw.build(run, adw.plan(run), **build_options)
    adw.verify(run)
    adw.review(run)
    run.finish()
    return run


@pytest.mark.parametrize(
    ("texts", "tiers"),
    [
        ({"light": FIXED}, [LIGHT]),
        ({"light": None, "base": FIXED}, [LIGHT, BASE]),
        ({"light": BUGGY + "# light\n", "base": FIXED}, [LIGHT, BASE]),
        ({"light": BUGGY + "# light\n", "base": None, "heavy": FIXED}, [LIGHT, BASE, HEAVY]),
    ],
)
def test_the_ladder_climbs_only_on_failure(repo, model, texts, tiers):
    configure(repo, 'model_set = "ladder"')
    model.script["implement"] = by_model(**texts)
    run = sdlc(repo, instructions="mind the tabs")
    assert list(dict.fromkeys(asked(model, "implement"))) == tiers
    assert asked(model, "review") == asked(model, "feature") == [BASE]
    prompt = next(r for r in model.requests if (r.command, r.body["model"]) == ("implement", tiers[-1])).messages[1]
    assert "mind the tabs" in prompt["content"] and "Use `+`" in prompt["content"]
    assert ("earlier attempt" in prompt["content"]) == (len(tiers) > 1)
    assert git(repo, "rev-list", "--count", f"trunk..{run.state.branch_name}") == "1"
    calls = len(model.requests)
    sdlc(repo, instructions="mind the tabs")
    assert len(model.requests) == calls


def test_the_ladder_ends_at_the_top_and_never_discards_a_hand_edit(repo, model):
    configure(repo, 'model_set = "ladder"\nlimits.fix_rounds = 0')
    model.script["implement"] = by_model(**dict.fromkeys(["light", "base", "heavy"], BUGGY + "#\n"))
    with pytest.raises(adw.Rejected):
        sdlc(repo)
    assert asked(model, "implement")[::2] == [LIGHT, BASE, HEAVY]

    run = adw.start(TASK, repo=repo, new=True)
    adw.build(run)
    put(run.worktree, {"mine.txt": "mine"})
    with pytest.raises(adw.Rejected):
        adw.verify(run)
    assert (run.worktree / "mine.txt").exists()
