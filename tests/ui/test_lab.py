"""Which notebook `adwnb lab` opens. The browser tests cover the server."""

import json

import pytest

import adwnb as adw
from adwnb.cli.lab import lab, notebook_to_open
from adwnb.journal.runs import note_lab_notebook
from adwnb.schema.errors import UsageError
from tests.project import make_repo


@pytest.fixture
def root(tmp_path):
    return make_repo(tmp_path / "the user's {café}")


def parameters_of(path):
    cells = json.loads(path.read_text())["cells"]
    (cell,) = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
    names = {}
    exec("".join(cell["source"]), {}, names)
    return names


def test_the_copy_names_the_repository_and_is_never_overwritten(root, capsys):
    copy = notebook_to_open("sdlc", root, None)
    assert parameters_of(copy)["repo"] == str(root)
    assert not copy.is_relative_to(root)

    copy.write_text("mine")
    assert notebook_to_open("sdlc", root, None).read_text() == "mine"
    assert capsys.readouterr().err.count(str(copy)) == 2


def test_a_run_reopens_in_a_copy_of_the_users_own_notebook(root, model):
    own = notebook_to_open("sdlc", root, None)
    own.write_text(own.read_text().replace("adw.document(run)", "adw.document(run, retries=0)"))
    task = 'Fix "add" {now}\nand \\ it\'s done'
    run = adw.start(task, repo=root, workflow="sdlc")
    note_lab_notebook(run.folder, notebook_to_open("sdlc", root, None))

    copy = notebook_to_open("sdlc", root, run.id)
    assert parameters_of(copy) == {"task": task, "repo": str(root), "run_id": run.id, "approvals": "ask"}
    assert "retries=0" in copy.read_text()
    assert parameters_of(own)["run_id"] is None


@pytest.mark.parametrize(("notebook", "message"), [("sdcl", "Did you mean sdlc"), ("no.ipynb", "no notebook at")])
def test_an_unknown_notebook_is_a_usage_error(root, notebook, message):
    with pytest.raises(UsageError, match=message):
        lab(notebook, root)
