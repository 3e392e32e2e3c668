import csv

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adwnb.headless.batch.jobs import jobs_of
from adwnb.headless.batch.tasks import read_tasks
from adwnb.headless.notebooks import find_workflow
from adwnb.schema.errors import UsageError
from tests.batch.project import project

CLEAN = 'task,code,rounds,strict\n"Fix café,\nnow",007,3,false\n007,,,\n'


@pytest.fixture
def jobs(tmp_path):
    workflow = find_workflow("short", project(tmp_path))

    def of(source):
        if isinstance(source, str | bytes):
            (tmp_path / "tasks").write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / "tasks"
        return jobs_of(read_tasks(source), workflow, "ask", "")

    return of


def test_each_way_to_save_a_list_gives_the_same_runs(jobs):
    clean = jobs(CLEAN)
    first = {"code": "007", "rounds": 3, "strict": False}
    assert [(job.task, job.parameters) for job in clean] == [("Fix café,\nnow", first), ("007", {})]
    for source in (
        '\ufeff;;;\r\nTask;Code;rounds;strict;\r\n"Fix café,\r\nnow";007;3;FALSE;\r\n;;;;\r\n\r\n007;;;;\r\n',
        'My tasks\ntask\tcode\trounds\tstrict\n"Fix café,\nnow"\t007\t3\tno\n007\n',
        '\ufeff{"Task": "Fix café,\\nnow", "code": "007", "rounds": 3, "strict": false}\r\n\r\n{"task": "007"}',
        [{"task": "Fix café,\nnow", **first}, "007", "007"],
        pandas.DataFrame([{"task": "Fix café,\nnow", **first}, {"task": "007"}]),
    ):
        assert jobs(source) == clean


def test_one_column_keeps_its_unquoted_commas(jobs):
    assert [job.task for job in jobs("Task\nfix a, b; c\n")] == ["fix a, b; c"]


def test_a_bad_list_is_refused_with_its_cause(jobs):
    for source, cause in {
        "task,ronuds\na,\n": "no parameter 'ronuds'. Did you mean rounds",
        "task,rounds\na,1\nb,many\n": "line 3: rounds must be a whole number",
        "task,code\na,b,c\n": "line 2: 'c' is in a column with no name",
        "task,code\n,b\n": "line 2 has no text",
        'task\n"a\nb\n': "line 2: a quoted cell is not closed",
        "task,run_id\na,x\nb,x\n": "an earlier row is run x",
        "task,rounds\na,1\nTotal,1\n": "line 3: 'Total' looks like a sum",
        "title\na\n": "no column `task`",
        "task\n": "no tasks",
        '{"task": "a"}\n{': "line 2 is not JSON",
        "task\ncafé".encode("cp1252"): "not UTF-8",
    }.items():
        with pytest.raises(UsageError, match=cause):
            jobs(source)


CELLS = st.text('ab07é ,;"\n\t', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.sampled_from(",;\t"))
def test_any_sheet_is_read_as_it_was_written(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("Task", "code"), *rows])
    assert [(task.text, task.values["code"]) for task in read_tasks(path)] == rows
