"""What the engine lends a backend for one agent call."""

import errno
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from adwnb.agents.functions import Function
from adwnb.engine import asking
from adwnb.engine.calls.budget import report_spending, require_budget
from adwnb.engine.calls.view import CallView
from adwnb.engine.checking import check_set, main_sets
from adwnb.engine.known_secrets import learn_secrets
from adwnb.engine.session import Session
from adwnb.journal.conversation import Conversation, Message
from adwnb.journal.step import Step
from adwnb.schema.approvals import Decision
from adwnb.schema.checks import CheckResult
from adwnb.schema.errors import Failed
from adwnb.schema.events import CallStarted, ModelCalled, ToolCalled
from adwnb.schema.output import Output
from adwnb.schema.text import title
from adwnb.schema.usage import Usage
from adwnb.ui.protocol import Activity
from adwnb.workspace.shell import Shell

_NEARLY_NO_BYTES = 1_000_000


class CallHost:
    def __init__(
        self,
        session: Session,
        step: Step,
        call: CallStarted,
        conversation: Conversation,
        view: CallView,
        activity: Activity,
    ) -> None:
        self._session, self._step, self._call = session, step, call
        self._conversation, self._view, self._activity = conversation, view, activity
        self.dry_run = session.record.start.dry_run
        self.functions: Mapping[str, Function] = session.functions
        self._deadline = time.monotonic() + session.config.limits.agent_seconds
        learn_secrets(session.repository)  # a cell may have set a key since the run began
        self._book_costs()

    @property
    def workshell(self) -> Shell:
        return self._session.shell

    @property
    def private_folder(self) -> Path:
        return self._session.worktree.private

    def ask(self, key: str, prompt: str, text: str) -> Decision:
        asked = time.monotonic()
        decision = asking.ask(self._session, self._step, f"{self._call.conversation}:{key}", "question", prompt, text)
        self._deadline += time.monotonic() - asked
        return decision

    def before_model_call(self) -> None:
        require_budget(self._session, self._step)
        if time.monotonic() >= self._deadline:
            limit = f"{self._session.config.limits.agent_seconds:g} seconds"
            raise Failed(f"{self._step.name}: no answer in {limit}. Raise limits.agent_seconds, and resume.")

    def record_reply(self, usage: Usage, message: Message | None = None, **notes: Any) -> None:
        self._conversation.add_paid(usage, message, notes)
        self._book_costs()

    def record_tool(self, name: str, detail: str, ok: bool, seconds: float) -> None:
        event = ToolCalled(phase_id=self._step.id, tool=name, detail=title(detail, 200), ok=ok, seconds=seconds)
        self._session.journal.append(event)

    def show_text(self, text: str) -> None:
        self._activity.text(text)

    def show_tool(self, name: str, detail: str) -> None:
        self._activity.tool(name, detail)

    def notice(self, text: str) -> None:
        self._session.notice(text)

    def shell(self, command: str, seconds: float | None = None) -> Output:
        session = self._session
        left = max(self._deadline - time.monotonic(), 1)
        output = session.shell.run(command, min(seconds or session.config.limits.command_seconds, left))
        full = os.strerror(errno.ENOSPC)
        if full in output.output and shutil.disk_usage(session.worktree.path).free < _NEARLY_NO_BYTES:
            # Told of it, a model would spend turns on it, or delete things to make room.
            raise OSError(errno.ENOSPC, full)
        return output

    def check(self, only: Sequence[str] = (), seconds: float | None = None, command: str | None = None) -> CheckResult:
        session = self._session
        checks = check_set(session, main_sets(session.config)[0], [command] if command else None)
        return replace(checks, seconds=seconds or checks.seconds).quickly(session.worktree.snapshot(), only).result

    def files(self) -> list[str]:
        return self._session.repository.files(self._view.tree_before)

    def changed_files(self) -> list[str]:
        return self._view.changed_files

    def diff(self) -> str:
        return self._view.diff()

    def roll_back(self) -> None:
        self._session.worktree.restore(self._view.tree_before)

    def _book_costs(self) -> None:
        """Copy costs from the conversation to the journal, those that a crash came between too."""
        session, call = self._session, self._call
        for usage in self._conversation.usages[session.record.model_calls[call.conversation] :]:
            event = ModelCalled(
                phase_id=call.phase_id, conversation=call.conversation, command=call.command, usage=usage
            )
            session.journal.append(event)
        spent = report_spending(session)
        self._activity.cost(spent.usd if spent.is_known else None, (session.payer or session).config.limits.usd)
