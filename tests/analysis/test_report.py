import json
from pathlib import Path

import papermill
import pytest

import adwnb as adw
from adwnb.headless.kernel import running_kernel
from adwnb.schema.bundled import NOTEBOOKS
from benchmarks.history import MadeUpRun
from tests.project import cli, git

ODD = "<b>$\\oops{$ 日本</b>"


@pytest.mark.filterwarnings("ignore:Run broken")
def test_the_report_stands_alone_and_keeps_text_as_text(repo, tmp_path):
    run, runs = MadeUpRun(0), tmp_path / "runs"
    run.lines = [line.replace('"diff_matches_claims"', json.dumps(ODD)) for line in run.lines]
    run.save(runs)
    (runs / "broken").mkdir()
    (runs / "broken/journal.jsonl").touch()
    done = cli(repo, "report", runs, "--output", "page.html")
    assert done.returncode == 0
    (warning,) = done.stderr.splitlines()
    assert warning.startswith("adwnb: Run broken")
    page = (repo / "page.html").read_text()
    assert "&lt;b&gt;$\\oops{$ 日本&lt;/b&gt;" in page
    assert "<b>" not in page
    assert page.count("src=") == page.count('src="data:') >= 8
    assert ODD in [text.get_text() for text in adw.history([runs]).gates().plot().axes[0].texts]


def test_a_report_on_no_runs_leaves_the_checkout_clean(repo):
    told = json.loads(cli(repo, "report", "--json").stdout)
    assert "No runs yet" in Path(told["path"]).read_text()
    assert git(repo, "status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("count", [0, 3])
def test_the_notebook(repo, tmp_path, count):
    for number in range(count):
        MadeUpRun(number).save(repo / "runs")
    with running_kernel(tmp_path, {}, tmp_path / "kernel.log") as kernel:
        done = papermill.execute_notebook(NOTEBOOKS / "history.ipynb", None, {"repo": str(repo)}, km=kernel)
    shown = json.dumps([cell.get("outputs") for cell in done.cells])
    assert ("no runs yet" in shown, "data:image/svg" in shown) == (not count, bool(count))
    assert "stderr" not in shown


def test_the_notebook_is_no_workflow(repo):
    done = cli(repo, "run", "a task", "--workflow", "history")
    assert (done.returncode, (repo / "runs").exists()) == (2, False)
    assert "adwnb lab history" in done.stderr
