import ast
import random
from pathlib import Path

import pytest

import adwnb
from adwnb.agents.local.edits import meaning
from adwnb.agents.local.functions import Module
from adwnb.agents.local.screen import passing_edits
from adwnb.agents.local.search import find_leads
from adwnb.agents.local.slips import Slips

RIGHT = """import functools


class Stock:
    @functools.cache
    def cheapest(self, prices, count):
        '''Größte first.'''
        label, total, at = "é", 0, 0
        while at < min(count, len(prices)):
            total += sorted(prices)[at]
            at += 1
        return divmod(total, count)
"""
TESTS = """import pytest
from lib import Stock

@pytest.fixture
def stock():
    return Stock()

@pytest.mark.parametrize(
    ("prices", "count", "mean"), [((9, 1, 4), 2, (2, 1)), ((7,), 3, (2, 1)), ((5, 3, 8, 20), 3, (5, 1))]
)
def test_cheapest(stock, prices, count, mean):
    print("edit 0 passes")
    assert stock.cheapest(prices, count) == mean

@pytest.mark.skip
def test_later(): ...
"""


def by_windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize(
    ("right", "slip", "saved"),
    [
        ("at < min", "at <= min", str.encode),
        ("(total, count)", "(count, total)", by_windows),
        ("[at]", "[at - 1]", by_windows),
    ],
)
def test_a_slip_is_undone_though_other_edits_never_end(project, right, slip, saved):
    repo = project({"lib.py": "", "test_lib.py": TESTS})
    (repo.root / "lib.py").write_bytes(saved(RIGHT.replace(right, slip)))
    failures = [test for test in repo.check().failures if "cheapest" in test.id]
    lead = find_leads(repo.turn(), failures)[0]
    bodies = passing_edits(repo, lead, function := lead.suspects[0], [test.id for test in failures])
    assert function.spliced(bodies[0]) == saved(RIGHT)


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("sorted(words)[count:]", "sorted(words)[:-count]"),
        ("max(words, key=len)", "max(words)"),
        ("sorted(words)", "sorted(words, reverse=True)"),
        ("words[0] + str(count)", "words[0] + count"),
    ],
)
def test_of_unittest_cases_only_the_edits_that_pass_are_given(project, right, slip):
    value = eval(right, {"words": (words := ["pear", "fig", "banana", "kiwi"]), "count": 1})
    case = f"class T(unittest.TestCase):\n    def test_it(self): self.assertEqual(pick({words}, 1), {value!r})\n"
    code = f"def pick(words, count):\n    return {slip}\n"
    repo = project({"lib.py": code, "test_lib.py": f"import unittest\nfrom lib import pick\n{case}"})
    failures = [test.model_copy(update={"id": "test_lib.py::T::test_it"}) for test in repo.check().failures]
    lead = find_leads(repo.turn(), failures)[0]
    bodies = passing_edits(repo, lead, lead.suspects[0], [failures[0].id])
    found = [body[0].removeprefix("    return ") for body in bodies]
    assert right in found and all(eval(text, {"words": words, "count": 1}) == value for text in found)


def test_on_real_code_each_edit_is_a_change_and_nearly_all_are_python():
    root = Path(adwnb.__file__).parent
    paths = random.Random(1).sample(sorted(str(path.relative_to(root)) for path in root.rglob("*.py")), 12)
    functions = [f for path in paths for f in Module.read(root, path).functions() if f.editable]
    pairs = [(f, slips.body(edit)) for f in functions for slips in [Slips(f)] for edit in slips.edits()[::7]]
    assert len(pairs) > 100 and all(body != function.body for function, body in pairs)
    valid = [(function, body) for function, body in pairs if meaning(body)]
    assert len(valid) > 0.95 * len(pairs)
    assert all(ast.parse(function.spliced(body)) for function, body in valid[::10])
