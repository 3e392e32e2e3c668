import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adwnb.agents.local.functions import Module

STATEMENTS = st.lists(
    st.sampled_from(["x = 1", "x += 2", "print('é')", "return x", "y = [x,  1]  # why"]), min_size=1, max_size=5
)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])


def only_function(source: bytes, name="target"):
    return next(f for f in Module("m.py", source, ast.parse(source)).functions() if f.node.name == name)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    old=STATEMENTS,
    new=STATEMENTS,
    endings=st.lists(ENDINGS, min_size=1, max_size=3),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    indent=st.sampled_from(["  ", "    ", "\t"]),
    docstring=st.booleans(),
    last=st.booleans(),
)
def test_a_splice_changes_the_body_and_no_other_byte(old, new, endings, encoding, indent, docstring, last):
    def block(lines):
        return "".join(line + endings[at % len(endings)] for at, line in enumerate(lines))

    cookie = "# coding: latin-1\n" if encoding == "latin-1" else ""
    before = cookie + block(["# café \f", "@staticmethod", "def target(x):", *[f'{indent}"""Ü."""'] * docstring])
    after = "" if last else block(["def other():", "    return 'ñ'"])
    body = block(indent + line for line in old)
    source = (before + (body.rstrip("\r\n") if last else body) + after).encode(encoding)
    function, wanted = only_function(source), tuple(indent + line for line in new)

    result = function.spliced(wanted)

    assert function.spliced(function.body) == source
    assert only_function(result).body == wanted
    assert result.startswith(before.encode(encoding))
    assert result.decode(encoding).endswith(after or wanted[-1])
    if endings == ["\r\n"]:
        assert b"\n" not in result.removeprefix(cookie.encode()).replace(b"\r\n", b"")


def test_a_line_that_stays_keeps_its_own_line_end():
    function = only_function(b"def target():\n    a = 1\r\n    b = 2\n    return a\r\n")
    spliced = function.spliced(["    a = 1", "    b = 3", "    return a"])
    assert spliced == b"def target():\n    a = 1\r\n    b = 3\n    return a\r\n"


def test_a_reply_ends_where_the_function_does():
    method = only_function(b"class A:\n    def target(self):\n        return 1\n")
    assert method.head == "class A:\n    def target(self):"
    assert method.body_from("\n        return 2\n\n    def extra(self):\n        pass") == ("        return 2",)


@pytest.mark.parametrize("source", [b"def target(): return 1\n", b'def target():\n    """Only words."""\n'])
def test_a_body_with_no_lines_of_its_own_is_left_alone(source):
    assert not only_function(source).editable


def test_links_and_broken_files_are_not_modules(tmp_path):
    (tmp_path / "real.py").write_text("x = 1\n")
    (tmp_path / "broken.py").write_text("def (\n")
    (tmp_path / "link.py").symlink_to("real.py")
    assert [name for name in ("real.py", "broken.py", "link.py", "gone.py") if Module.read(tmp_path, name)] == [
        "real.py"
    ]
