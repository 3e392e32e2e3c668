"""The backend of the embedded model. A model this small cannot drive tools, so code does the driving."""

import json
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec

from adwnb.agents.backend import Turn
from adwnb.agents.local.answers import answer
from adwnb.agents.local.model import sample
from adwnb.agents.local.search import Search, beyond
from adwnb.agents.local.weights import NAME
from adwnb.schema.config import TIERS, Tier
from adwnb.schema.errors import UsageError

REPAIRS = ("implement", "fix", "patch")
PACKAGES = ("xllamacpp", "huggingface_hub", "gguf")


class LocalBackend:
    @property
    def default_models(self) -> Mapping[Tier, str]:
        return dict.fromkeys(TIERS, NAME)

    def require(self) -> None:
        if missing := [name for name in PACKAGES if not find_spec(name)]:
            raise UsageError(f"The local backend needs {', '.join(missing)}. Install adwnb[local].")

    def respond(self, turn: Turn) -> None:
        if turn.conversation.answer is not None:
            return
        if turn.model != NAME:
            raise UsageError(
                f"The local backend has only {NAME}, not {turn.model!r}. "
                "Name no model, or set OPENAI_BASE_URL to a server that has this one."
            )
        if turn.command.name in REPAIRS:
            envelope = Search(turn, partial(sample, turn)).run()
            text = json.dumps(envelope | {"changed_files": turn.host.changed_files()})
        elif turn.command.name == "reproduce":
            text = json.dumps(beyond("it writes no tests") | {"changed_files": []})
        else:
            text = answer(turn, partial(sample, turn))
        turn.conversation.add({"role": "assistant", "content": text})
