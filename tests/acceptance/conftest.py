from pathlib import Path

import pytest

from tests.conftest import OUTER_ENV


@pytest.fixture(autouse=True)
def rust_toolchain(clean_environment, monkeypatch):
    """rustup looks under the home folder, which each test replaces."""
    monkeypatch.setenv("RUSTUP_HOME", OUTER_ENV.get("RUSTUP_HOME", str(Path(OUTER_ENV.get("HOME", "/"), ".rustup"))))
