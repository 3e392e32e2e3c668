"""The backend over real HTTP, with a script in the model's place."""

import json
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from adwnb.agents.local import LocalBackend, model
from adwnb.schema.config import Limits
from adwnb.schema.envelopes import Classification, Review
from adwnb.testing import ScriptedModel

CODE = 'def double(x):\n    """Twice x."""\n    return x + 2\n\n\ndef half(x):\n    return x * 2\n'
TESTS = "from lib import *\ndef test_two(): assert double(2) == 4\ndef test_five(): assert double(5) == 10\n"


@pytest.fixture
def replies(monkeypatch):
    """Plays the texts in order, and then the last for ever."""
    texts = []

    def step(request):
        return texts.pop(0) if len(texts) > 1 else texts[0]

    with ScriptedModel(**{name: [step] for name in ("implement", "review", "classify_issue", "count")}) as scripted:
        monkeypatch.setattr(model, "ensure_model", lambda host: None)
        monkeypatch.setattr(model, "shared_server", lambda path: SimpleNamespace(url=scripted.url, key="dummy"))
        yield SimpleNamespace(play=lambda *more: texts.extend(more), requests=scripted.requests)


def respond(turn):
    LocalBackend().respond(turn)
    return json.loads(turn.conversation.answer)


def test_an_edit_that_breaks_a_test_is_dropped_and_a_resumed_search_samples_nothing_twice(project, replies):
    code = CODE.replace("x + 2", "x ** 3 - 4")  # more than one small edit from right
    repo = project({"lib.py": code, "test_lib.py": TESTS})
    replies.play("\n    return 10", " 2 * x")

    envelope = respond(repo.turn())

    assert (repo.root / "lib.py").read_text() == CODE.replace("x + 2", "2 * x")
    assert envelope["changed_files"] == ["lib.py"]
    assert [ok for _, ok in repo.tools] == [False, True]
    assert [usage.cost_usd for usage in repo.conversation.usages] == [0.0, 0.0]

    stored = repo.folder / "implement.jsonl"
    stored.write_text("".join(stored.read_text().splitlines(keepends=True)[:-1]))
    (repo.root / "lib.py").write_text("an edit that was cut off")
    assert respond(repo.turn()) == envelope
    assert len(replies.requests) == 2


def test_a_slip_that_the_model_copies_is_found_and_credited_truly(project, replies):
    repo = project({"lib.py": CODE, "test_lib.py": TESTS})
    replies.play("\n    return x + 2", "\n    return x * 2")
    assert "not written by the model" in respond(repo.turn())["summary"]
    assert (repo.root / "lib.py").read_text() == CODE.replace("x + 2", "x * 2") and len(replies.requests) == 2


def test_a_small_edit_that_passes_is_dropped_if_the_model_prefers_the_old_code(project, replies):
    repo = project({"lib.py": CODE, "test_lib.py": TESTS})
    replies.play("\n    return x + 2")
    envelope = respond(repo.turn(limits=Limits(turns=2)))
    assert (envelope["status"], envelope["changed_files"]) == ("fail", [])
    assert "x * 2" in replies.requests[1].body["grammar"]


@pytest.mark.parametrize("meant", ["n >= limit", "n == limit"])
def test_where_several_small_edits_pass_the_model_chooses(project, replies, meant):
    code = "def reached(n, limit):\n    return n > limit\n"
    tests = (
        "from lib import *\ndef test_at(): assert reached(3, 3) is True\ndef test_below(): assert not reached(2, 3)\n"
    )
    repo = project({"lib.py": code, "test_lib.py": tests})
    replies.play("\n    return n > limit", f"\n    return {meant}")
    respond(repo.turn())
    assert (repo.root / "lib.py").read_text() == code.replace("n > limit", meant)
    assert "n >= limit" in replies.requests[1].body["grammar"] and "n == limit" in replies.requests[1].body["grammar"]


def test_a_missing_import_needs_no_model(project, replies):
    code = "def double(x):\n    return reduce(operator.add, [x, x])\n"
    repo = project({"lib.py": code, "test_lib.py": TESTS})
    assert "not written by the model" in respond(repo.turn())["summary"] and not replies.requests
    assert (repo.root / "lib.py").read_text() == f"import operator\nfrom functools import reduce\n\n\n{code}"


@pytest.mark.parametrize("above", ["", "# Maße\r\n"])
def test_a_wrong_constant_is_mended_where_it_stands(project, replies, above):
    code = f"{above}FAKTÖR: int = 3  # twice\r\ndef double(x):\r\n    return x * FAKTÖR\r\n"
    repo = project({"lib.py": "\ufeff" + code, "test_lib.py": TESTS})
    replies.play(" 2")
    assert respond(repo.turn())["commit_message"] == "Fix FAKTÖR in lib.py"
    assert (repo.root / "lib.py").read_bytes() == code.replace("3", "2").encode("utf-8-sig")
    assert replies.requests[0].messages[-1]["content"].endswith("FAKTÖR: int =")


def test_two_bugs_are_fixed_one_after_the_other(project, replies):
    repo = project({"lib.py": CODE, "test_lib.py": TESTS + "def test_half(): assert half(8) == 4\n"})
    replies.play("\n    return x * 2", "\n    return x / 2")
    assert "fixed 2 failing tests" in respond(repo.turn())["summary"]
    assert repo.check().passed


def test_a_search_that_finds_nothing_says_so_and_leaves_nothing(project, replies):
    repo = project({"lib.py": CODE.replace("x + 2", "x + 3"), "test_lib.py": TESTS})
    replies.play("\n    if x == 5:\n        return 10\n    return x + 3", "not ( python")
    envelope = respond(repo.turn(limits=Limits(turns=4)))
    assert (envelope["status"], envelope["changed_files"]) == ("fail", [])
    assert "still fails after 4 attempts" in envelope["summary"] and "OPENAI_BASE_URL" in envelope["summary"]


def test_with_no_failing_test_the_model_is_not_asked(project, replies):
    repo = project({"lib.py": CODE, "test_lib.py": TESTS})
    envelope = respond(repo.turn(known_failures=["test_lib.py::test_five"]))
    assert envelope["status"] == "fail" and not replies.requests


@pytest.mark.parametrize("approved", [True, False])
def test_a_review_has_the_models_verdict(project, replies, approved):
    replies.play(json.dumps({"summary": "It doubles.", "approved": approved}))
    review = Review(**respond(project({"lib.py": CODE}).turn("review", output_type=Review)))
    assert (review.approved, len(review.blocking)) == (approved, int(not approved))


def test_a_change_too_long_to_read_is_not_approved(project, replies):
    repo = project({"lib.py": CODE})
    (repo.root / "lib.py").write_text(CODE * 100)
    review = Review(**respond(repo.turn("review", output_type=Review)))
    assert (review.status, review.approved, replies.requests) == ("fail", False, [])


def test_a_users_command_is_held_to_its_own_type(project, replies):
    class Count(BaseModel):
        names: list[str]
        changed_files: list[str]

    repo = project({"commands/count.md": "List the functions for: $1"})
    replies.play('{"names": ["double"]}')
    assert respond(repo.turn("count", "lib", Count)) == {"names": ["double"], "changed_files": []}
    body = replies.requests[0].body
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["names"]
    assert "List the functions for: lib" in body["messages"][1]["content"]


def test_a_classification_is_the_models_choice_among_the_three(project, replies):
    replies.play(" chore")
    envelope = respond(project({"lib.py": CODE}).turn("classify_issue", "Tidy\nup", Classification))
    assert Classification(**envelope).issue_class == "chore"
    assert replies.requests[0].messages[-1]["content"].endswith("Issue: Tidy up\nLabel:")
