"""Changing a refused request so that the endpoint takes it. Each change is made at most once, so this ends."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from adwnb.agents.backend import Turn
from adwnb.agents.builtin.dialect import Dialect
from adwnb.agents.builtin.images import load_images
from adwnb.agents.builtin.refusals import is_too_long

_BAD_REQUEST = (400, 404, 415, 422)
_ABOUT_IMAGES = re.compile(r"image|vision|multi-?modal", re.I)
_UNREADABLE_REASONING = re.compile(r"invalid_encrypted_content|could not be (verified|decrypted)|\brs_\w+", re.I)


class Negotiation:
    """What one endpoint has refused so far. What may be due to one conversation is stored in that conversation."""

    def __init__(self) -> None:
        self._changes: defaultdict[tuple[str, Dialect], dict[str, Any]] = defaultdict(dict)

    def agreed(self, turn: Turn, wanted: Dialect) -> Dialect:
        return replace(wanted, **self._changes[turn.config.api, wanted])

    def give_way(self, turn: Turn, wanted: Dialect, sent: Dialect, status: int, complaint: str) -> bool:
        """Say whether the next request will differ from the one that was refused."""
        if status in _BAD_REQUEST and (
            _forget_reasoning(turn, complaint) or self._change(turn, wanted, sent, complaint)
        ):
            return True
        return sent.images and _leave_out_images(turn, status, complaint)

    def _change(self, turn: Turn, wanted: Dialect, sent: Dialect, complaint: str) -> bool:
        may_switch = turn.config.api == "auto" and sent.responses == wanted.responses
        changes = sent.changes_for(complaint, may_switch)
        self._changes[turn.config.api, wanted] |= changes
        if "effort" in changes:
            turn.host.notice(f"{turn.model} does not take the reasoning effort {sent.effort}, so it uses its default.")
        return bool(changes)


def _forget_reasoning(turn: Turn, complaint: str) -> bool:
    """Only the account that encrypted it can read it, and a run may be resumed with another key."""
    history = turn.conversation.messages
    if not (_UNREADABLE_REASONING.search(complaint) and any("reasoning" in message for message in history)):
        return False
    turn.conversation.compact([{k: v for k, v in message.items() if k != "reasoning"} for message in history])
    return True


def _leave_out_images(turn: Turn, status: int, complaint: str) -> bool:
    """Endpoints refuse images with many a status, and some only say that the content should be a string."""
    malformed = status in (400, 415, 422) and not is_too_long(complaint)
    suspect = malformed or status == 413 or (status in (404, 500, 501) and _ABOUT_IMAGES.search(complaint))
    names = [name for message in turn.conversation.messages for name in message.get("images", ())]
    if not (suspect and load_images(turn.conversation.folder, names)):
        return False
    turn.conversation.remember(images_refused_by=turn.model)
    turn.host.notice(f"{turn.model} refused the request with images ({status}), so it is asked without them.")
    return True
