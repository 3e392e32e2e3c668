import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adwnb.agents.builtin import edits
from adwnb.testing import call


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "\nc", b"a\r\nc\r\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\n", "a\nB\nc\n", b"a\r\nB\nc\r\nd\n"),
        (b"# caf\xe9\nx = 1\n", "x = 1", "x = 2", b"# caf\xe9\nx = 2\n"),
        ("\ufeffé = 1\r\n".encode(), "é = 1", r"è = \1", "\ufeffè = \\1\r\n".encode()),
    ],
)
def test_an_edit_keeps_all_other_bytes_and_the_mode(agent, before, old, new, after):
    file = agent.worktree / "f"
    file.write_bytes(before)
    file.chmod(0o755)
    assert agent.use(call("edit_file", path="f", old=old, new=new)) == "Edited f."
    assert (file.read_bytes(), file.stat().st_mode & 0o777, agent.files()) == (after, 0o755, ["f"])


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(["\n", "\r\n"]), min_size=1, max_size=8), st.data())
def test_changing_one_line_of_a_passage_touches_no_line_end(ends, data):
    text = "".join(f"line{number}{end}" for number, end in enumerate(ends))
    first, target, last = sorted(data.draw(st.integers(0, len(ends) - 1)) for _ in range(3))
    old = "\n".join(f"line{number}" for number in range(first, last + 1))
    edited = edits.replace(text.encode(), old, old.replace(f"line{target}", "new"))
    assert edited.decode() == text.replace(f"line{target}", "new")


@pytest.mark.parametrize(
    ("old", "new", "help"),
    [
        ("\treturn total", "x", "line 2:\n    return total"),
        ("x = 1", "x", "2 places (lines 1, 3)"),
        ("", "x", "old"),
        ("total", "total", "the same"),
        ("total", "é", "not UTF-8"),
    ],
)
def test_an_edit_that_cannot_apply_helps_and_writes_nothing(agent, old, new, help):
    content = b"x = 1\n    return total\nx = 1 # \xe9\n"
    (agent.worktree / "f").write_bytes(content)
    result = agent.use(call("edit_file", path="f", old=old, new=new))
    assert result.startswith("Error:") and help in result
    assert (agent.worktree / "f").read_bytes() == content


def test_replace_all_and_rewriting_keep_the_conventions_of_the_file(agent):
    file = agent.worktree / "f"
    file.write_bytes(b"\xef\xbb\xbfa\r\na\r\n")
    edit = call("edit_file", path="f", old="a", new="b", replace_all=True)
    assert agent.use(edit, call("read_file", path="f", offset=None)) == "Edited f.\nb\nb\n"
    agent.use(call("write_file", path="f", content="c\n"))
    assert file.read_bytes() == b"\xef\xbb\xbfc\r\n"


@pytest.mark.parametrize("path", ["../out/f", "{out}/f", "link", "folder/f", "dangling", ".git/f", "to_git/f", "a\0"])
def test_paths_that_leave_the_worktree_are_refused(agent, path):
    out, git = agent.folder / "out", agent.worktree / ".git"
    for folder in (out, git):
        folder.mkdir()
        (folder / "f").write_text("private")
    for name, target in {"link": out / "f", "folder": out, "dangling": out / "new", "to_git": git}.items():
        (agent.worktree / name).symlink_to(target)
    path = path.format(out=out)
    edit = call("edit_file", path=path, old="private", new="x")
    agent.use(call("read_file", path=path), edit, call("write_file", path=path, content="x"))
    assert all("is refused" in result for result in agent.results)
    assert [file.read_text() for folder in (out, git) for file in folder.iterdir()] == ["private"] * 2


def test_a_link_inside_the_worktree_stays_a_link(agent):
    (agent.worktree / "real").write_text("a")
    (agent.worktree / "link").symlink_to("real")
    agent.use(call("edit_file", path="link", old="a", new="b"))
    assert (agent.worktree / "link").is_symlink() and (agent.worktree / "real").read_text() == "b"


def test_what_is_not_an_ordinary_text_file_is_a_tool_error(agent):
    os.mkfifo(agent.worktree / "fifo")
    (agent.worktree / "binary").write_bytes(b"\0\1")
    (agent.worktree / "loop").symlink_to("loop")
    with (agent.worktree / "huge").open("wb") as file:
        file.truncate(10**9)
    reads = [call("read_file", path=path) for path in ("fifo", "binary", "loop", "huge", ".", "gone", "x" * 300)]
    writes = [call("write_file", path=path, content="") for path in ("fifo", "binary/x", ".", "x" * 300)]
    agent.use(*reads, *writes, call("bash", command="echo \0"), call("write_file", path="s", content="\ud800"))
    assert [result[:6] for result in agent.results] == ["Error:"] * 13


def test_long_files_come_in_pages_and_long_output_as_head_and_tail(agent):
    (agent.worktree / "f").write_text("".join(f"{number:099}\n" for number in range(1, 1001)))
    (agent.worktree / "wide").write_text("x" * 100_000)
    last_page = call("read_file", path="f", offset=1000)
    agent.use(call("read_file", path="f"), last_page, call("read_file", path="wide"), call("bash", command="cat f"))
    first, last, wide, output = agent.results
    assert first.endswith("0290\n[Lines 1 to 290 of 1000. Read on with offset=291.]") and int(last) == 1000
    assert len(wide) < 30_000 and len(output) < 17_000 and output.endswith("1000\n[exit code 0]")
