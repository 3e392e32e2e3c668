import pytest

import adwnb as adw
from adwnb.workspace.sandbox import find_sandbox
from tests.project import TASK, put


@pytest.fixture(params=["bubblewrap", "landlock"])
def mechanism(request, monkeypatch):
    monkeypatch.setenv("ADWNB_SANDBOX", request.param)
    if not (found := find_sandbox()).mechanism:
        pytest.skip(found.text(network=False))
    return request.param


@pytest.fixture
def begin(repo, model):
    """Start a run whose check is instant, and lay its base out in the bench."""

    def begin(settings=""):
        put(repo, {"adwnb.toml": f'{settings}\n[checks]\ndefault = ["true"]\n'})
        session = adw.start(TASK, repo=repo, new=True).session
        session.bench.lay_out(session.record.tree, session.bench.survey())
        return session

    return begin
