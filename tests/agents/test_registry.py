import pytest

from adwnb.agents import registry
from adwnb.agents.builtin import BuiltinBackend
from adwnb.agents.commands import Command
from adwnb.schema.config import Config, Models
from adwnb.schema.errors import UsageError


@pytest.mark.parametrize(
    ("model_set", "marked", "asked", "chosen"),
    [
        ("base", None, None, ("mine", "base")),
        ("heavy", None, None, ("gpt-5.5", "heavy")),
        ("heavy", "light", None, ("gpt-5.4-mini", "light")),
        ("heavy", "sonnet", None, ("mine", "base")),
        ("base", "inherit", None, ("mine", "base")),
        ("base", "named", None, ("named", None)),
        ("base", "light", "heavy", ("gpt-5.5", "heavy")),
        ("base", "light", "asked", ("asked", None)),
    ],
)
def test_choosing_a_model(model_set, marked, asked, chosen):
    config = Config(model_set=model_set, models=Models(base="mine"))
    assert registry.choose_model(config, BuiltinBackend(), Command("x", model=marked), asked) == chosen


def test_the_default_backend(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"OPENAI_API_KEY.*adwnb\[local\]"):
        registry.load_backend(Config())
    monkeypatch.setattr(registry, "find_spec", lambda name: True)
    assert registry.backend_name(Config()) == "local"
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    assert isinstance(registry.load_backend(Config()), BuiltinBackend)


def test_an_unknown_backend():
    with pytest.raises(UsageError, match="Did you mean openai"):
        registry.load_backend(Config(backend="opnai"))
