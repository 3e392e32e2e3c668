"""The built-in tool-calling agent, for any endpoint that speaks Chat Completions or the Responses API."""

from collections.abc import Mapping
from importlib import import_module

from adwnb.agents.backend import Turn
from adwnb.agents.builtin.address import Address
from adwnb.schema.config import Tier

# These take tools on both APIs, so they also work through a gateway that has only Chat Completions.
OPENAI_MODELS: dict[Tier, str] = {"light": "gpt-5.4-mini", "base": "gpt-5.4", "heavy": "gpt-5.5"}


class BuiltinBackend:
    @property
    def default_models(self) -> Mapping[Tier, str]:
        return OPENAI_MODELS

    def require(self) -> None:
        Address.from_environment()

    @staticmethod
    def warm_up() -> None:
        for module in "adwnb.agents.builtin.loop", "genai_prices.data":
            import_module(module)

    def respond(self, turn: Turn) -> None:
        # Importing openai takes half a second, which a replayed run need not spend.
        from adwnb.agents.builtin.endpoint import connect
        from adwnb.agents.builtin.loop import work
        from adwnb.agents.builtin.toolbox import with_functions

        work(turn, connect(Address.from_environment()), with_functions(turn.host.functions))
