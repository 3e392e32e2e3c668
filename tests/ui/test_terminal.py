"""The terminal display, through a real pty."""

import io
import os
import subprocess
import sys

import pexpect
import pytest

from adwnb.journal.decisions import Ballot

ASK = """
import sys
from pathlib import Path
from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.ui.displays import current_display

text = "Keep `a` and List<int> [red] \\x1b]0;title\\x07 &#27;[2J\\n\\n<script>x</script>"
request = Request(id="q", run_id="r", subject="plan", prompt="Build [bold]this?", text=text)
current_display().ask(request, Ballot(Path(sys.argv[1]), "q"))
"""
WORK = """
import sys
from adwnb.ui.displays import current_display

display = current_display()
with display.activity("build [red]") as outer, display.activity("inner") as inner:
    inner.text("thinking \\x1b[2J")
    inner.tool("bash", "echo one\\necho two")
    outer.cost(0.25, 5)
    sys.stdin.readline()
display.notice("done \\x1b[2J", "good")
"""
DIFF = "diff --git a/x b/x\n@@ -1 +1 @@\n-caf\udce9\r\n+[red]\t\x1b[2J\n"
PRINT_DIFF = f"from adwnb.ui.terminal import print_diff; print_diff({DIFF!r})"
QUESTION = r"\[a/c/r\] "


@pytest.fixture
def terminal(tmp_path):
    children = []

    def start(code):
        env = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        child = pexpect.spawn(sys.executable, ["-c", code, str(tmp_path)], env=env, encoding="utf-8", timeout=60)
        child.logfile_read = io.StringIO()
        children.append(child)
        return child

    yield start
    for child in children:
        child.close(force=True)


def screen_at_exit(child):
    child.expect(pexpect.EOF)
    assert child.wait() == 0, child.logfile_read.getvalue()
    return child.logfile_read.getvalue()


def test_a_request_for_changes_needs_a_choice_and_a_note(terminal, tmp_path):
    child = terminal(ASK)
    for question, answer in [(QUESTION, ""), (QUESTION, "C"), ("change. ", " "), ("change. ", "Keep the café")]:
        child.expect(question)
        child.sendline(answer)
    screen = screen_at_exit(child)
    decision = Ballot(tmp_path, "q").read()
    assert (decision.choice, decision.note, decision.via) == ("revise", "Keep the café", "terminal")
    for text in ("List<int> [red] \\x1b]0;title", "<script>x</script>", "Build [bold]this?"):
        assert text in screen
    assert "\x1b]0" not in screen
    assert "\x1b[2J" not in screen


def test_failing_tests_are_ticked_off_by_number(terminal, tmp_path):
    child = terminal(ASK.replace("text=text", "text=text, failing=['t::a', 't::b', 't::c']"))
    for question, answer in [(QUESTION, "a"), ("go on failing", "4"), ("go on failing", "3, 1")]:
        child.expect(question)
        child.sendline(answer)
    assert "2  t::b" in screen_at_exit(child)
    assert Ballot(tmp_path, "q").read().known_failures == ["t::a", "t::c"]


def test_keys_pressed_before_the_question_do_not_answer_it(terminal, tmp_path):
    child = terminal(ASK)
    child.delaybeforesend = None
    child.sendline("a")
    for question, answer in [(QUESTION, "r"), ("optional", "")]:
        child.expect(question)
        child.sendline(answer)
    screen_at_exit(child)
    assert Ballot(tmp_path, "q").read().choice == "reject"


@pytest.mark.parametrize(("keys", "choice"), [("a\n", "approve"), ("\x03", None), ("\x04", None)])
def test_approving_and_leaving(terminal, tmp_path, keys, choice):
    child = terminal(ASK)
    child.expect(QUESTION)
    child.send(keys)
    assert "Traceback" not in screen_at_exit(child)
    assert getattr(Ballot(tmp_path, "q").read(), "choice", None) == choice


def test_a_decision_from_elsewhere_ends_the_prompt(terminal, tmp_path):
    child = terminal(ASK)
    child.expect(QUESTION)
    Ballot(tmp_path, "q").cast("approve", via="cli", by="tester")
    assert "Approved by tester" in screen_at_exit(child)


def test_progress_is_live_and_leaves_a_line(terminal):
    child = terminal(WORK)
    for text in ("$0.25 of $5.00", "bash echo one echo two", "thinking \\x1b[2J"):
        child.expect_exact(text)
    child.sendline()
    screen = screen_at_exit(child)
    assert "build [red] · " in screen
    assert "\x1b[2J" not in screen


def test_with_no_terminal_progress_is_plain_lines_and_nothing_waits(tmp_path):
    heavy = "assert not {'rich', 'jinja2', 'IPython', 'ipywidgets'} & set(sys.modules)"
    code = f"{WORK}\n{ASK}\nimport adwnb.ui.results; adwnb.ui.results.register()\n{heavy}"
    done = subprocess.run([sys.executable, "-c", code, tmp_path], input="a\na\n", capture_output=True, text=True)
    assert done.stderr == "build [red]\ninner\n  bash echo one echo two\ndone \\x1b[2J\n"
    assert (done.returncode, done.stdout, Ballot(tmp_path, "q").read()) == (0, "", None)


def test_a_diff_is_exact_in_a_pipe_and_coloured_in_a_terminal(terminal):
    piped = subprocess.run([sys.executable, "-c", PRINT_DIFF], capture_output=True, check=True)
    assert piped.stdout == b"diff --git a/x b/x\n@@ -1 +1 @@\n-caf\xe9\r\n+[red]\t\x1b[2J\n"
    screen = screen_at_exit(terminal(PRINT_DIFF))
    assert "\x1b[32m+[red]" in screen
    assert "\x1b[2J" not in screen
