"""A CLI's session files. Each start works on a copy, so a rewind finds a session as it was at that point."""

import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from adwnb.journal.conversation import Conversation
from adwnb.schema.base import Frozen
from adwnb.schema.names import digest

_NOTE = "cli_session"


class Saved(Frozen):
    """`seen` counts the conversation's messages that the session knows of."""

    backend: str
    session: str
    state: str
    copy_name: str
    conversation: str
    seen: int
    memory: dict[str, Any]


class Sessions:
    """They lie beside the worktree and not with the journal, since a CLI does not mask secrets in them."""

    def __init__(self, folder: Path, backend: str, conversation: Conversation) -> None:
        self._folder, self._backend, self._conversation = folder, backend, conversation
        note = conversation.recall(_NOTE)
        saved = Saved.model_validate(note) if note else None
        usable = saved and saved.backend == backend and (folder / saved.copy_name).is_dir()
        self.saved = saved if usable else None
        self.state = folder / (self.saved.state if self.saved else f"state-{digest(conversation.name)[:12]}")

    def lay_out(self) -> None:
        self.clear()
        if self.saved:
            shutil.copytree(self._folder / self.saved.copy_name, self.state)
        self.state.mkdir(parents=True, exist_ok=True)
        self.state.chmod(0o700)

    def save(self, session: str, globs: Iterable[str], memory: dict[str, Any], *, answered: bool) -> None:
        conversation, copy = self._conversation, self._folder / f"saved-{secrets.token_hex(6)}"
        copy.mkdir(mode=0o700)
        for path in {path for glob in globs for path in self.state.glob(glob)}:
            name = path.relative_to(self.state)
            # The agent can write here, and a link would have us read for it outside the sandbox.
            if path.is_file() and path.resolve() == self.state.resolve() / name:
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, copy / name)
        saved = Saved(
            backend=self._backend,
            session=session,
            state=self.state.name,
            copy_name=copy.name,
            conversation=conversation.name,
            seen=len(conversation.messages) + answered,
            memory=memory,
        )
        conversation.remember(**{_NOTE: saved.model_dump()})
        if self.saved and self.saved.conversation == conversation.name:
            shutil.rmtree(self._folder / self.saved.copy_name)
        self.saved = saved

    def clear(self) -> None:
        shutil.rmtree(self.state, ignore_errors=True)
