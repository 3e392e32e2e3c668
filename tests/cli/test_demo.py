import runpy
import subprocess

import pytest

from adwnb.cli.demo import demo
from adwnb.schema.errors import UsageError
from adwnb.testing import ScriptedModel, call

FIX = call("edit_file", path="pagination.py", old="total // per_page", new="-(-total // per_page)")


def test_the_demo_uses_the_users_endpoint_and_shows_what_came_of_it(tmp_path, monkeypatch, capfd):
    with ScriptedModel(
        classify_issue=[{"summary": "A page is lost", "issue_class": "bug"}],
        bug=[{"summary": "Round up", "plan": "Round up in page_count."}],
        implement=[FIX, {"summary": "Rounded up", "changed_files": ["pagination.py"]}],
        review=[{"summary": "Sound", "approved": True}],
        document=[{"summary": "Nothing to add", "changed_files": []}],
    ) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        assert demo(tmp_path / "my demo") == 0
        shown = capfd.readouterr().out
        assert f"your endpoint, {model.url}" in shown
    for text in ("+    return -(-total // per_page)", "5 tests passed", "Cost: ", f"lab --repo '{tmp_path}/my demo'"):
        assert text in shown


def test_a_folder_with_files_in_it_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    (tmp_path / "README.md").write_text("Mine")
    with pytest.raises(UsageError, match="is not empty"):
        demo(tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine"


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_with_no_key_the_embedded_model_writes_a_correct_fix(embedded_model, tmp_path, capfd):
    assert demo(tmp_path / "demo") == 0
    assert "the embedded SmolLM2" in capfd.readouterr().out

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tmp_path / "demo", text=True)

    (branch,) = set(git("branch", "--format=%(refname:short)").split()) - {"main"}
    (tmp_path / "fixed.py").write_text(git("show", f"{branch}:pagination.py"))
    page_count = runpy.run_path(tmp_path / "fixed.py")["page_count"]
    assert all(page_count(total, size) == len(range(0, total, size)) for total in range(60) for size in range(1, 13))
