from tests.backends.test_contract import MEND
from tests.project import TASK, change, cli


def test_the_default_notebook_runs_unchanged(real_stage):
    stage = real_stage
    stage.model.script["implement"] = [[stage.row.shell(MEND)], change("calc.py")]
    result = cli(stage.repo, "run", TASK, "--approvals", "auto")
    assert result.returncode == 0, result.stderr
    assert {"implement", "review"} <= {request.command for request in stage.model.requests}
