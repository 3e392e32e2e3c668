"""For the CLIs that reach many providers, and name a model `provider/model`."""

import os
from collections.abc import Mapping

from adwnb.agents.builtin import OPENAI_MODELS
from adwnb.agents.cli.adapter import Adapter
from adwnb.schema.config import Tier

ENDPOINT = "adwnb"
"""The provider that stands for OPENAI_BASE_URL."""

_ANTHROPIC: dict[Tier, str] = {"light": "claude-haiku-4-5", "base": "claude-sonnet-4-6", "heavy": "claude-opus-4-6"}
_OTHER_VARIABLES = {
    ENDPOINT: ("OPENAI_API_KEY",),
    "google": ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    "anthropic": ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"),
}


def endpoint() -> str | None:
    return os.environ.get("OPENAI_BASE_URL", "").strip() or None


def split(model: str) -> tuple[str, str]:
    """The provider and its name for the model. An endpoint takes every name as it is."""
    if endpoint():
        return ENDPOINT, model
    provider, slash, name = model.partition("/")
    return (provider, name) if slash else ("anthropic" if model.startswith("claude") else "openai", model)


class ManyProviders(Adapter):
    @property
    def default_models(self) -> Mapping[Tier, str]:
        if endpoint():
            return OPENAI_MODELS
        on_anthropic = os.environ.get("ANTHROPIC_API_KEY") and not os.environ.get("OPENAI_API_KEY")
        provider, models = ("anthropic", _ANTHROPIC) if on_anthropic else ("openai", OPENAI_MODELS)
        return {tier: f"{provider}/{model}" for tier, model in models.items()}

    def credentials(self, model: str) -> list[str]:
        """Those of the model's provider alone."""
        provider = split(model)[0]
        return [f"{provider.upper().replace('-', '_')}_API_KEY", *_OTHER_VARIABLES.get(provider, ())]
