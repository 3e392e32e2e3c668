import pytest

from tests.backends.stage import PROGRAMS, RECORDING, Stage
from tests.backends.table import ROWS

CLIS = [name for name in ROWS if name != "openai"]
REAL = [pytest.param((name, True), id=f"{name}-real", marks=pytest.mark.slow) for name in CLIS]
REPLAYED = [pytest.param((name, False), id=f"{name}-replayed") for name in CLIS]


@pytest.fixture
def make_stage(repo, model, monkeypatch, tmp_path):
    def make(name, real):
        if real and name in CLIS and not (PROGRAMS / name).exists():
            pytest.skip("`make test-all` installs the agent CLIs")
        return Stage(name, real, repo, model, monkeypatch, tmp_path / "programs")

    return make


@pytest.fixture(params=[pytest.param(("openai", True), id="openai"), *REPLAYED, *REAL])
def stage(request, make_stage):
    stage = make_stage(*request.param)
    yield stage
    if RECORDING and stage.real:
        stage.record()


@pytest.fixture(params=REAL)
def real_stage(request, make_stage):
    return make_stage(*request.param)
