import json
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adwnb.agents.replies import find_envelope, strip_thinking

PIECES = st.lists(st.sampled_from(["</think>", "<think>", "```", "{", "}", '"', "\\", "\n", "é", '{"a": 1}']))
BEFORE = ["", "Done, with {x} and {}:\n```json\n", '<think>{"summary": "cut</think>', '{"summary": "draft"}</think>']
BEFORE += ['First {"a": 1}, then ', "The <think> tag is handled. ", 'It had {"a": 1 unclosed. Here: ']
AFTER = ["", "\n```\nBye {", '\n<think>{"summary": "late"}</think>', ' as in {"a": b}']


@settings(max_examples=300, derandomize=True)
@given(st.sampled_from(BEFORE), PIECES, st.sampled_from(AFTER), st.sampled_from([None, 2]))
def test_the_envelope_is_found_whatever_is_in_and_around_it(before, pieces, after, indent):
    if "The <think>" in before and "</think>" in after:
        after = ""  # that would be one block of thinking
    envelope = {"summary": "".join(pieces), "findings": [{"line": 1}]}
    assert find_envelope(before + json.dumps(envelope, indent=indent) + after) == envelope


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "empty"),
        ("{'summary': 1}", "double-quoted"),
        ('{"summary": "a", "findings": [{"line": 1}, {"line": 2}', "never closes"),
        ('{"summary": "draft"} {"summary": oops, "x": {"a": 1}}', "not valid.*oops"),
        ('<think>perhaps {"summary": "a"}', "empty"),
    ],
)
def test_a_reply_without_an_envelope_is_explained(text, problem):
    with pytest.raises(ValueError, match=problem):
        find_envelope(text)


def test_a_raw_line_break_in_a_string_is_accepted():
    assert find_envelope('{"plan": "a\nb"}') == {"plan": "a\nb"}


def test_strip_thinking_keeps_the_prose_around_it():
    assert strip_thinking("a <think>b</think>c <think>d</think>e") == "a c e"


@pytest.mark.parametrize("piece", ['{"a":', "{", '{"a" x}', "<think>", '{"a":"\\"', "{ "])
def test_long_text_takes_linear_time(piece):
    started = time.process_time()
    with suppress(ValueError):
        find_envelope(piece * 30_000)
    assert time.process_time() - started < 3
