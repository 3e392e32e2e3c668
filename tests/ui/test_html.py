from html.parser import HTMLParser

import pytest

from adwnb.schema.approvals import Approval, Decision, Request
from adwnb.schema.checks import CheckResult, CommandResult, Objection, TestResult, Waiver
from adwnb.schema.envelopes import Analysis, Answer, Change, Classification, Envelope, Finding, Plan, Review
from adwnb.schema.output import Output
from adwnb.schema.results import Evidence, Outcome, Result, Shipment
from adwnb.schema.state import State
from adwnb.ui.html import render
from adwnb.ui.markdown import markdown_html
from adwnb.ui.results import register

ODD = '<script>alert(1)</script> $x$ [red] "><img src=x> \x1b[31m \u202e'
SHOWN = '<script>alert(1)</script> $x$ [red] "><img src=x> \\x1b[31m \\u202e'
LABEL = {"tree": "0123456789abcdef", "phase_id": "step_2"}
PROOF = [Evidence(kind="check", tree="0123456789abcdef", holds=True, note=ODD)]
COMMAND = CommandResult(command=ODD, exit_code=1, seconds=1, output=ODD, problem=ODD)


class Scouting(Envelope):
    places: list[dict[str, str]]


class Count(Result):
    what: str


class RiskyPlan(Plan):
    risk: str


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("result", "places"),
    [
        (Classification(summary=ODD, issue_class="bug", **LABEL), 1),
        (Plan(summary=ODD, plan=ODD, estimated_effort=ODD, notes_for_next_agent=ODD, artifacts=[ODD], **LABEL), 5),
        (RiskyPlan(summary="s", plan="p", risk=ODD, **LABEL), 1),
        (Change(summary=ODD, changed_files=[ODD], **LABEL), 2),
        (Review(summary=ODD, approved=False, findings=[Finding(file=ODD, severity="minor", summary=ODD)], **LABEL), 3),
        (Analysis(summary="s", findings=ODD, **LABEL), 1),
        (Analysis(summary="s", findings=[ODD, {ODD: [ODD, 3]}], **LABEL), 3),
        (Scouting(summary=ODD, places=[{"file": ODD}], **LABEL), 2),
        (Answer(summary=ODD, **LABEL), 1),
        (
            Waiver(
                objections=[Objection(rule="tampering", item=ODD, note=ODD)],
                decision=Decision(choice="approve", note=ODD, by="you", via="cli"),
                **LABEL,
            ),
            3,
        ),
        (Count(what=ODD, **LABEL), 1),
        (
            CheckResult(
                check="default",
                passed=False,
                commands=[COMMAND],
                failures=[TestResult(id=ODD, outcome="failed", message=ODD, details=ODD)],
                **LABEL,
            ),
            6,
        ),
        (Output(command=ODD, exit_code=0, output=ODD, seconds=1, **LABEL), 2),
        (Approval(decision=Decision(choice="reject", note=ODD, by=ODD, via="cli"), **LABEL), 2),
        (Shipment(branch_name=ODD, commit="abc", changed_files=[ODD], **LABEL), 2),
        (Outcome(run_id="r", reason=ODD, branch_name=ODD, proof=PROOF, cost_usd=None, **LABEL), 3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_result_shows_its_label_and_keeps_text_as_text(result, places):
    register()
    page = Page(result._repr_html_())
    assert "step_2 · tree 01234567" in page.text
    assert page.text.count(SHOWN) == places
    assert not {"script", "img"} & set(page.tags)
    assert "\x1b" not in page.text


def test_a_request_shows_prompt_diff_and_evidence_as_text():
    diff = f"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+{ODD}\n"
    request = Request(id="a", run_id="r", subject="diff", prompt=ODD, diff=diff, evidence=PROOF)
    page = Page(render("request", request=request, decision=None))
    assert page.text.count(SHOWN) == 3
    assert "1 file changed, +1 -1" in page.text
    assert not {"script", "img"} & set(page.tags)


def test_a_failed_review_and_a_failed_envelope_say_so():
    register()
    blocking = [Finding(file="a.py", line=3, severity="blocking", summary="Off by one")]
    review = Page(Review(summary="s", approved=True, findings=blocking)._repr_html_()).text
    assert "not approved, 1 blocking finding" in review
    assert "a.py:3" in review
    assert "failed" in Page(Change(summary="s", status="fail", changed_files=[])._repr_html_()).text


def test_markdown_fetches_nothing_and_hides_nothing():
    text = "# Title\n\n![logo](http://127.0.0.1:1/a.png) [go](javascript:alert(1))\n\n<!-- one -->\n\n[x]: # (two)"
    html = markdown_html(text)
    page = Page(html)
    assert not {"img", "h1"} & set(page.tags)
    assert 'href="javascript' not in html
    assert "<!-- one -->" in page.text
    assert "(two)" in page.text


def test_a_state_shows_what_is_known():
    register()
    texts = dict.fromkeys(("reason", "task", "branch_name", "worktree"), ODD)
    unknown = dict.fromkeys(("phase", "issue_number", "issue_class", "plan_file", "cost_usd"))
    text = Page(State(run_id="r1", status="waiting", workflow="sdlc", **texts, **unknown)._repr_html_()).text
    assert "Run r1 · waiting · cost unknown" in " ".join(text.split())
    assert text.count(SHOWN) == 4
    assert "None" not in text
