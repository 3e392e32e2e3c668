import pytest

from adwnb.schema.config_file import load_config
from adwnb.schema.errors import UsageError
from tests.project import put


def test_a_file_as_windows_saves_it(tmp_path):
    put(tmp_path, {"adwnb.toml": '\ufeff# réglages\r\n[checks]\r\ndefault = "make tëst"\r\n[limits]\r\nusd = 2\r\n'})
    config = load_config(tmp_path)
    assert (config.checks, config.limits.usd) == ({"default": ["make tëst"]}, 2)


def test_pyproject_and_the_environment(tmp_path, monkeypatch):
    put(tmp_path, {"pyproject.toml": '[tool.adwnb]\nmodel_set = "heavy"\nbackend = "openai"\n'})
    monkeypatch.setenv("AGENT_CLI_TOOL", "local")
    monkeypatch.setenv("ADWNB_MODEL", "mine")
    config = load_config(tmp_path)
    assert (config.model_set, config.backend, config.models.light) == ("heavy", "local", "mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sandbx = true", "Did you mean sandbox"),
        ('sandbox = "no"', "sandbox: Input should be a valid boolean"),
        ("[limits]\nusd = -1", "limits.usd"),
        ("[limits]\nusd = nan", "limits.usd"),
        ("[checks]\ndefault = []", "checks.default"),
        ('[checks]\ndefault = [" "]', "checks.default.0"),
    ],
)
def test_faults_name_their_place(tmp_path, text, message):
    put(tmp_path, {"adwnb.toml": text})
    with pytest.raises(UsageError, match=f"^adwnb.toml: .*{message}"):
        load_config(tmp_path)
