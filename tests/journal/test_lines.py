from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

import adwnb as adw
from adwnb.journal.lines import Lines
from tests.project import TASK


@given(st.lists(st.text("abé{}\u2028", min_size=1), max_size=5), st.integers(0, 60))
def test_a_file_cut_anywhere_keeps_its_whole_lines_and_takes_more(lines, size):
    with TemporaryDirectory() as folder:
        path = Path(folder, "lines")
        data = "".join(f"{line}\n" for line in lines).encode()[:size]
        path.write_bytes(data)
        writer = Lines(path)
        whole = [line.encode() for line in lines[: data.count(b"\n")]]
        assert writer.read_new() == whole
        writer.append("next")
        assert Lines(path).read_new() == [*whole, b"next"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text + "garbage\n", "damaged at line"),
        (lambda text: text.replace(":1,", ":99,", 1), "newer adwnb"),
    ],
)
def test_an_unreadable_journal_is_named(repo, model, damage, message):
    run = adw.start(TASK, repo=repo)
    path = run.folder / "journal.jsonl"
    path.write_text(damage(path.read_text()))
    with pytest.raises(adw.UsageError, match=message):
        adw.open(run.id, repo=repo)
