import pytest

from adwnb.flows.rules import faults_of
from adwnb.flows.templates import TEMPLATES
from tests.flows.drafts import draft

SETS = ["default", "lint"]
DO = "implement", "check"
REQUIRED = [("plan", "brainstorm"), ("approve", "prompt"), ("check", "check"), ("spike", "variant")]


def spike(**keys):
    return draft(("spike", keys))


CASES = {
    "F001": (
        [draft("spike", name="ab"), draft("spike", name="a" * 41)],
        [
            [],
            None,
            *(draft("spike", schema=bad) for bad in (2, "1", True)),
            draft("spike", description=" "),
            *(draft("spike", name=bad) for bad in ("a", "a" * 42, "Mine", "mine\n", 7)),
        ],
    ),
    "F002": (
        [draft(*["spike"] * 20), spike(id="a"), spike(id="a" * 31)],
        [draft(), draft(*["spike"] * 21), draft() | {"steps": {}}, draft("spike", ("plan", {"id": "s0"}))]
        + [spike(id=bad) for bad in ("a" * 32, "1st", None, [])],
    ),
    "F003": (
        [draft("generic", "diagnose", ("plan", {"brainstorm": True}), "approve")],
        [draft() | {"steps": ["plan"]}, spike(type="fix"), spike(type=[]), spike(variant="deep"), spike(variant={})]
        + [draft("implement", "check", (kind, {key: None})) for kind, key in REQUIRED],
    ),
    "F004": ([draft("implement", "lint")], [draft("implement", ("check", {"check": "e2e"}))]),
    "F005": (
        [*TEMPLATES.values(), draft(*DO, "review", "lint"), draft(*DO, "review", *DO, "review", "ship")],
        [
            draft("check"),
            draft("review"),
            draft("implement"),
            draft("reproduce"),
            draft(*DO, "reproduce"),
            draft("implement", "review", "check"),
            draft(*DO, "review", *DO),
            draft(*DO, "ship", "ship"),
            draft(*DO, "ship", "review"),
        ],
    ),
    "F007": (
        [draft("spike", limits={})],
        [draft("spike", owner="me"), draft("spike", limits={"usd": 1}), spike(brainstorm=True)],
    ),
    "F009": (
        [draft("spike", limits={"codeStrikes": 3, "fixerRounds": 2.0, "reviewRounds": 1})],
        [draft("spike", limits=None), draft("spike", limits={"fixerRounds": 3})]
        + [draft("spike", limits={"codeStrikes": bad}) for bad in (0, 4, 1.5, True, "2")],
    ),
    "F010": ([draft(("approve", {"title": "Ask", "instructions": "Be brief"}))], [draft(("approve", {"auto": True}))]),
    "F012": (
        [spike(title="é" * 80, instructions="x" * 4000)],
        [spike(title="x" * 81), spike(instructions="x" * 4001), spike(title=1), spike(instructions="\ud800")],
    ),
}


@pytest.mark.parametrize("code", CASES)
def test_what_a_rule_lets_pass(code):
    for flow in CASES[code][0]:
        assert faults_of(flow, SETS) == [], flow


@pytest.mark.parametrize("code", CASES)
def test_what_a_rule_refuses(code):
    for flow in CASES[code][1]:
        assert [fault.code for fault in faults_of(flow, SETS)] == [code], flow


def test_every_fault_is_reported_with_its_step():
    faults = faults_of(draft(("check", {"check": "e2e", "title": 1}), name="", limits=[]), SETS)
    found = {(fault.code, fault.step) for fault in faults}
    assert found == {("F001", None), ("F004", "s0"), ("F005", "s0"), ("F012", "s0"), ("F009", None)}
    assert "default, lint" in next(fault.message for fault in faults if fault.code == "F004")
