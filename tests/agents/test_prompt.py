from adwnb.agents.commands import Command
from adwnb.agents.prompt import compose
from adwnb.schema.checks import CheckResult, CommandResult, TestResult
from adwnb.schema.envelopes import Change, Envelope, Plan, Review


class Outline(Envelope):
    parts: list["Outline"]


def prompt(previous=None, instructions="", output_type=Change):
    return compose(Command("x", "Do $1"), ["it"], previous=previous, instructions=instructions, output_type=output_type)


def test_the_sections_come_in_order_without_labels():
    text = prompt(Plan(summary="s", plan="the plan", tree="abc123"), "Be brief", Review)
    parts = ["Do it", '"plan": "the plan"', "Notes for this step\n\nBe brief", '"approved" (boolean)', '"blocking" |']
    assert sorted(parts, key=text.index) == parts
    assert "abc123" not in text and "phase_id" not in text and "Notes for this step" not in prompt()


def test_a_failed_check_is_readable_and_bounded():
    failures = [TestResult(id=f"t{n}", outcome="failed", message="1 != 2", details="E\n" * 9999) for n in range(500)]
    run = CommandResult(command="pytest", exit_code=1, seconds=1, output="x" * 10**6 + "END", problem="500 failed")
    text = prompt(CheckResult(check="default", passed=False, commands=[run], failures=failures))
    assert "FAILED t0: 1 != 2\n\nE\nE" in text and "470 more failures" in text and "END\n[exit code 1]" in text
    assert len(text) < 20_000


def test_a_type_that_contains_itself_is_described():
    assert '"parts": [object, ...]' in prompt(output_type=Outline)
