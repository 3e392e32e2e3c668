"""What real runs look like in a notebook."""

import gc
import os
import signal
import threading
import time

import pytest

import adwnb as adw
from adwnb.schema.inspection import Entry, Exchange, Transcript
from adwnb.ui import origins
from adwnb.ui.diff_text import Diff
from tests.project import FIXED, TASK, change, commit, events, put, write
from tests.ui.test_html import ODD, SHOWN, Page


@pytest.fixture
def run(repo, model):
    commit(repo, {"adwnb.toml": "checks.default = [\"grep -q 'a + b' calc.py\"]\n"})
    return adw.start(TASK, repo=repo)


def seen(value):
    page = Page(value._repr_html_().rpartition("</style>")[2].replace("</t", " </t"))
    assert not {"script", "img"} & set(page.tags)
    return " ".join(page.text.split())


def test_a_change_shows_its_diff_gates_and_transcript_and_stays_a_plain_value(run, repo, model):
    model.script["implement"] = [[write("calc.py", f"{FIXED}# {ODD}\n")], change("other.py"), change("calc.py")]
    built = adw.build(run)
    for text in ("+ return a + b", SHOWN, "diff_matches_claims 1 corrected", "Transcript · 1 tool call", "Correction"):
        assert text in seen(built)
    assert [row.outcome for row in run.gates if row.gate == "diff_matches_claims"] == ["corrected", "passed"]
    assert [entry.kind for entry in run.transcript("build").entries] == [
        "prompt",
        "tool",
        "agent",
        "correction",
        "agent",
    ]
    assert "build diff_matches_claims" in seen(run.gates) and SHOWN in seen(run.transcript())
    assert isinstance(run.diff(), str) and "1 file changed, +2 -1" in seen(run.diff())
    with pytest.raises(adw.UsageError, match="Did you mean build"):
        run.transcript("biuld")

    replayed = adw.build(adw.start(TASK, repo=repo))
    assert (replayed, seen(replayed)) == (built, seen(built))
    assert "calc.py" in seen(built.model_copy()) and "Transcript" not in seen(built.model_copy())
    key = id(replayed)
    del replayed
    gc.collect()
    assert key not in origins._FINDERS


def test_findings_stand_beside_their_lines_and_none_is_lost(run, model):
    findings = [{"file": "calc.py", "line": line, "severity": "minor", "summary": f"At {line}"} for line in (2, 99)]
    model.script["review"] = [{"summary": "Fine", "approved": True, "findings": findings}]
    adw.build(run)
    text = seen(adw.review(run))
    assert "+ return a + b minor At 2" in text
    assert "calc.py:99 At 99" in text


def test_the_timeline_knows_stale_superseded_and_inherited(run):
    plan = adw.plan(run)
    adw.build(run, plan)
    adw.verify(run)
    assert "check ✓ current" in seen(run)
    assert [(step.phase_id, step.depth) for step in run.timeline.steps][-2:] == [("verify", 0), ("check", 1)]
    put(run.worktree, {"notes.txt": "mine"})
    assert "check ✓ stale" in seen(run) and "edited by hand notes.txt" in seen(run)
    assert "inherited" in seen(run.fork(at="build"))
    run.rewind("build")
    assert [step.phase_id for step in run.timeline.steps if not step.superseded] == ["plan"]
    assert "superseded" in seen(run) and run.transcript("build").entries
    assert sum(step.cost_usd for step in run.timeline.steps if not step.depth) == pytest.approx(run.state.cost_usd)


def test_the_inbox_lists_what_waits_and_skips_a_damaged_run(run, repo, capsys):
    assert repr(adw.inbox(repo)) == "No run waits for a decision."
    with pytest.raises(adw.Paused):
        adw.approve(run, adw.plan(run))
    put(run.folder.parent, {"broken/journal.jsonl": '"waiting"\n'})
    (waiting,) = adw.inbox(repo)
    assert "Skipped run broken" in capsys.readouterr().err
    assert f"Approve this plan?\n  From a terminal: `adwnb approve {run.id}`" in repr(adw.inbox(repo))
    waiting.ballot.cast("approve", via="cli", by="tester")
    assert "Approved by tester" in repr(adw.inbox(repo))


def test_checks_that_an_interrupt_kills_in_attempts_are_not_taken_for_red(repo, model, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    commit(repo, {"adwnb.toml": "checks.default = [\"grep -q 'a + b' calc.py && touch begun && sleep 2\"]\n"})
    run = adw.start(TASK, repo=repo)

    def interrupt():
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            if any((fork / "begun").exists() for fork in benches()):
                os.kill(os.getpid(), signal.SIGINT)
                break
            time.sleep(0.05)

    def benches():
        return [adw.open(event["run_id"], repo).session.bench.path for event in events(run, "forked")]

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        adw.attempts(run, models=["base"])
    tried = adw.attempts(adw.start(TASK, repo=repo), models=["base"])
    assert (tried.best.standing, tried.best.fix_rounds) == ("passed", 0)
    assert [asked.command for asked in model.requests] == ["implement", "implement"]
    assert "1 of 1 passed" in seen(tried) and "+ return a + b" in seen(tried)
    assert "+ return a + b" in seen(run.adopt(tried))


def test_huge_values_are_cut_and_say_so():
    files = {"big": ["+" + "x" * 80] * 50_000, "wide": ["+" + "y" * 1_000_000], "small": ["+kept"]}
    diff = Diff(
        "".join(f"diff --git a/{n} b/{n}\n@@ -0,0 +1 @@\n" + "\n".join(rows) + "\n" for n, rows in files.items())
    )
    assert len(diff._repr_html_()) < 1_500_000
    assert "not all is shown" in seen(diff) and "+kept" in seen(diff)
    entries = [Entry(kind="tool", tool="bash", text="ls", output="z" * 5000)] * 2000
    transcript = Transcript(exchanges=[Exchange(phase_id="build", command="implement", model="m", entries=entries)])
    assert len(transcript._repr_html_()) < 600_000
    assert "1400 more are left out" in seen(transcript)
