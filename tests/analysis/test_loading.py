"""Folders, damage and the cache, on made-up journals."""

import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pandas.testing import assert_frame_equal

import adwnb as adw
from adwnb.analysis.tables import SCHEMAS
from adwnb.journal.journal import Journal
from benchmarks.history import MadeUpRun

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def runs(tmp_path):
    for number in range(3):
        MadeUpRun(number).save(tmp_path / "runs")
    return tmp_path / "runs"


def journal(runs, number=1):
    return runs / f"r{number:07}" / "journal.jsonl"


def assert_same(one, other):
    for name in SCHEMAS:
        frames = [getattr(h, name).sort_values("run_id", kind="stable", ignore_index=True) for h in (one, other)]
        assert_frame_equal(*frames)


def test_dtypes(runs):
    calls = adw.history(runs).calls.dtypes.map(str)
    assert list(calls[["recorded_at", "model", "cost_usd", "input_tokens"]]) == [
        "datetime64[us, UTC]",
        "category",
        "Float64",
        "Int64",
    ]


def test_the_cache_never_changes_the_result(runs):
    dice = random.Random(1)
    for step in range(14):
        run = MadeUpRun(step + 3 if step % 4 else dice.randrange(3))
        shutil.rmtree(runs / run.id, ignore_errors=True)
        run.lines = run.lines[: dice.randint(1, len(run.lines))]
        run.save(runs)
        adw.history(runs)
    assert len(list(runs.glob(".history/*/runs.parquet"))) <= 9
    shutil.rmtree(runs / "r0000000")
    cached = adw.history(runs)
    assert list(cached.runs.status) == [Journal(runs / name).record.standing[0] for name in cached.runs.run_id]
    shutil.rmtree(runs / ".history")
    assert_same(cached, adw.history(runs))


def test_a_new_run_is_the_only_one_read(runs):
    adw.history(runs)
    stat = journal(runs).stat()
    journal(runs).write_bytes(b"x" * stat.st_size)
    os.utime(journal(runs), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    MadeUpRun(3).save(runs)
    assert len(adw.history(runs).runs) == 4


def test_a_broken_or_unwritable_cache_is_done_without(runs):
    before = adw.history(runs)
    next(runs.glob(".history/*/calls.parquet")).write_bytes(b"PAR1")
    assert_same(before, adw.history(runs))
    shutil.rmtree(runs / ".history")
    (runs / ".history").touch()  # unlike a mode, this stops root too
    assert_same(before, adw.history(runs))


def test_readers_at_once(runs):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(adw.history, [runs] * 8)
    assert len(first.runs) == 3
    for other in [*others, adw.history(runs)]:
        assert_same(first, other)


AT = b'"at":"2026-01-01T00:00:00Z"'
DAMAGE = [
    *(b"", b"null", b"{", b"\0\0\0", b"{}", b'{"type":"what",%s}' % AT),
    b'{"type":"model_called","phase_id":"plan",%s}' % AT,
    b'{"type":"logged","phase_id":"never",%s}' % AT,
    b'{"type":"logged","phase_id":"\xff",%s}' % AT,
]


@pytest.mark.parametrize("line", DAMAGE)
def test_a_damaged_run_is_skipped_and_named_each_time(runs, line):
    journal(runs).write_bytes(journal(runs).read_bytes() + line + b"\n")
    for _ in range(2):
        with pytest.warns(UserWarning, match="Run r0000001 .* damaged"):
            assert sorted(adw.history(runs).runs.run_id) == ["r0000000", "r0000002"]


def test_a_newer_format_is_no_damage(runs):
    journal(runs).write_text(journal(runs).read_text().replace('"format":1', '"format":2'))
    with pytest.warns(UserWarning, match="r0000001 .* newer"):
        adw.history(runs)


def test_a_torn_line_a_bom_and_crlf_are_no_damage(runs):
    before = adw.history(runs)
    journal(runs).write_bytes(b"\xef\xbb\xbf" + journal(runs).read_bytes().replace(b"\n", b"\r\n") + b'{"type":"mo')
    assert_same(before, adw.history(runs))


def test_a_copy_counts_once_and_a_namesake_apart(runs, tmp_path):
    whole, other = adw.history(runs), shutil.copytree(runs, tmp_path / "other")
    journal(other).write_text("".join(journal(other).read_text().splitlines(keepends=True)[:9]))
    assert_same(whole, adw.history([runs, other, runs]))
    assert_same(whole, adw.history([other, runs]))

    namesake = MadeUpRun(7)
    journal(other).write_text("\n".join(namesake.lines) + "\n")
    both = adw.history([runs, other])
    assert both.runs.run_id.nunique() == 4
    assert both.runs.run_id.str.startswith("r0000001@").sum() == 2
    assert both.calls.run_id.value_counts().to_dict() == both.runs.set_index("run_id").calls.to_dict()


def test_a_wrong_path_is_explained(runs):
    with pytest.raises(adw.UsageError, match="is a file"):
        adw.history(journal(runs))
    with pytest.raises(adw.UsageError, match="is one run"):
        adw.history(journal(runs).parent)


def test_the_engine_and_the_command_line_do_without_pandas():
    code = "import sys, adwnb, adwnb.cli.main; adwnb.start; assert not {'pandas', 'pyarrow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
