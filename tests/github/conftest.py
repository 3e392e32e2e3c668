import pytest

from adwnb.github.client import GitHub


@pytest.fixture
def client(hub, tmp_path):
    return GitHub.of(tmp_path)
