"""Decisions, one file each, so that a button or the CLI can decide without the run's lock."""

import getpass
from collections.abc import Sequence
from pathlib import Path

from adwnb.journal.files import create_file
from adwnb.journal.views import PLAN_FILE
from adwnb.schema.approvals import Choice, Decision, Request
from adwnb.schema.errors import UsageError


class Ballot:
    """The place for the decision on one request. The first decision wins."""

    def __init__(self, run_folder: Path, request_id: str) -> None:
        self._path = run_folder / "decisions" / f"{request_id}.json"
        self._plan_file = run_folder / PLAN_FILE
        self._plan = ""

    @classmethod
    def on(cls, run_folder: Path, request: Request) -> "Ballot":
        """If the request is about a plan, an edit of plan.md before the decision is part of the decision."""
        ballot = cls(run_folder, request.id)
        ballot._plan = request.text if request.subject == "plan" else ""
        return ballot

    def read(self) -> Decision | None:
        try:
            return Decision.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None

    def cast(
        self,
        choice: Choice,
        note: str = "",
        *,
        via: str,
        by: str | None = None,
        edited_plan: str | None = None,
        known_failures: Sequence[str] = (),
    ) -> bool:
        """Record a decision, and say whether it was the first."""
        if choice == "revise" and not note.strip():
            raise UsageError("Say what should change: a request for changes needs a note.")
        decision = Decision(
            choice=choice,
            note=note.strip(),
            by=by or _user(),
            via=via,
            edited_plan=edited_plan or self._plan_as_edited(),
            known_failures=list(known_failures) if choice == "approve" else [],
        )
        return create_file(self._path, decision.model_dump_json())

    def _plan_as_edited(self) -> str | None:
        if not (self._plan and self._plan_file.exists()):
            return None
        text = self._plan_file.read_text(encoding="utf-8-sig", errors="replace")
        return text if text.split() and text.split() != self._plan.split() else None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "a person"
