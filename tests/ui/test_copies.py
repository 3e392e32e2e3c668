import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adwnb.schema.errors import UsageError
from adwnb.ui.copies import assign, filled_copy

CELL = 'note = "é"; task = ""  # What to do\nrepo: str = (\n    "."\n)\nrun_id = None\napprovals = "ask"'


def code_cell(source, *tags):
    outputs = [{"output_type": "stream", "name": "stdout", "text": "old"}]
    return {"cell_type": "code", "source": source, "metadata": {"tags": tags}, "outputs": outputs, "execution_count": 1}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(task=st.text(), repo=st.text(), run_id=st.text())
def test_any_text_arrives_as_the_same_text(task, repo, run_id):
    values = {"task": task, "repo": repo, "run_id": run_id}
    code = assign(CELL, values)
    names = {}
    exec(code, names)
    assert {name: names[name] for name in (*values, "note", "approvals")} == {**values, "note": "é", "approvals": "ask"}
    assert "# What to do" in code


def test_a_copy_of_an_executed_notebook_starts_clean():
    cells = [code_cell("task = ''", "parameters"), code_cell("task = 'x'", "injected-parameters"), code_cell("1")]
    copy = json.loads(filled_copy("n", json.dumps({"cells": cells, "metadata": {"papermill": {}}}), {"task": "y"}))
    assert [("".join(cell["source"]), cell["outputs"]) for cell in copy["cells"]] == [("task = 'y'", []), ("1", [])]
    assert copy["metadata"] == {}


def test_a_parameters_cell_that_is_not_python_is_a_usage_error():
    with pytest.raises(UsageError, match="parameters cell of mine"):
        filled_copy("mine", json.dumps({"cells": [code_cell("%time task = 1", "parameters")]}), {"task": "y"})
