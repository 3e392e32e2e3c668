import ast

from adwnb.agents.local.edits import edits, special_cases
from adwnb.agents.local.functions import Module


def function(source):
    return next(Module("m.py", source.encode(), ast.parse(source)).functions())


def test_comments_and_layout_survive_a_rewrite():
    old = function("def f(x):\n    'Doc.'\n    # Why.\n    y = 'a'\n    z = 0\n    return x\n")
    assert list(edits(old, ('    y = "a"', "    z = 0", "    return -x"))) == [
        ("    # Why.", "    y = 'a'", "    z = 0", "    return -x")
    ]


def test_each_change_of_a_rewrite_is_tried_alone():
    old = function("def f():\n    a = 1\n    b = 1\n")
    assert list(edits(old, ("    a = 2", "    b = 2"))) == [
        ("    a = 2", "    b = 1"),
        ("    a = 1", "    b = 2"),
        ("    a = 2", "    b = 2"),
    ]


def test_an_altered_line_is_tried_without_what_was_added_beside_it():
    old = function("def f(line):\n    parts = line.split('=')\n    return parts\n")
    rewrite = ("    parts = line.split('=', 1)", "    print(parts)", "    return parts")
    assert list(edits(old, rewrite)) == [(rewrite[0], rewrite[2]), rewrite]


def test_comparing_with_the_tests_own_input_is_no_fix():
    old, test = function("def f(x):\n    return x\n"), function("def test():\n    assert f(25) == 3 and f(0) == 1\n")
    assert special_cases(old, ("    if x == 25:", "        return 3", "    return x"), test)
    assert not special_cases(old, ("    if x == 0:", "        return 1", "    return x"), test)
