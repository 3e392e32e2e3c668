import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from adwnb.ui.diffs import diff_totals, parse_diff

# Lines that look like parts of a diff, or like line breaks, once they are in one.
lines = st.lists(st.sampled_from(["a", "", "-- a/x", "++ b/x", "@@ -1 +9 @@", "diff --git a/y b/y", "\x0c", "b\rc"]))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(old=lines, new=lines)
def test_the_lines_of_a_real_diff_give_back_both_files(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("diff")
    for name, content in (("old", ["first", *old, "old"]), ("new", ["first", *new, "new"])):
        (folder / name).write_bytes("".join(f"{line}\n" for line in content).encode())
    command = ["git", "diff", "--no-index", "--no-color", "--no-ext-diff", "-U999", "old", "new"]
    (file,) = parse_diff(subprocess.run(command, cwd=folder, capture_output=True).stdout.decode())

    after = [line for line in file.lines if line.kind in ("context", "added")]
    assert [(line.number, line.text[1:]) for line in after] == list(enumerate(["first", *new, "new"], 1))
    assert [line.text[1:] for line in file.lines if line.kind in ("context", "removed")] == ["first", *old, "old"]


def test_moves_modes_and_binary_files_are_named():
    files = parse_diff(
        "diff --git a/a b.py b/c.py\nsimilarity index 100%\nrename from a b.py\nrename to c.py\n"
        "diff --git a/x b/y.png b/x b/y.png\nold mode 100644\nnew mode 100755\nBinary files differ\n"
    )
    assert [file.name for file in files] == ["a b.py → c.py", "x b/y.png"]
    assert files[1].count("note") == 3
    assert diff_totals(files) == "2 files changed, +0 -0"
    assert parse_diff("") == []
