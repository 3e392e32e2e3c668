"""Which backend answers an agent call."""

from difflib import get_close_matches

from adwnb.agents.commands import Commands
from adwnb.agents.registry import backend_name
from adwnb.engine.session import Session
from adwnb.journal.record import BUILDING
from adwnb.journal.step import Step
from adwnb.schema.config import Config
from adwnb.schema.errors import UsageError
from adwnb.schema.events import CallStarted

PHASE_NAMES: set[str] = set()
"""Those of every phase function defined so far."""


def check_routes(config: Config, commands: Commands) -> None:
    """A later cell may define or name a phase, so only what looks like a slip of the hand is refused."""
    if not config.backends:
        return
    known = {*PHASE_NAMES, *(command.name for command in commands.all())}
    for key in config.backends.keys() - known:
        for meant in get_close_matches(key, known, cutoff=0.8):
            if meant not in key:
                raise UsageError(f"[backends] has {key!r}, which is no phase or command. Did you mean {meant}?")


def backend_for(session: Session, step: Step, command: str, asked: str | None, earlier: CallStarted | None) -> str:
    """The call beats `[backends]`, that the backend whose work goes on, and that the main one."""
    table = session.config.backends
    if chosen := asked or table.get(step.key) or table.get(command):
        return chosen
    if earlier is None and (command == "fix" or step.start.function == "adwnb.escalate"):
        earlier = session.record.last_call(*BUILDING) or _unfinished_build(step)
    if earlier and earlier.backend:
        return earlier.backend
    outer = (table[one.key] for one in step.lineage() if one.key in table)
    return next(outer, None) or backend_name(session.config)


def _unfinished_build(step: Step) -> CallStarted | None:
    return next((call for outer in step.lineage() for call in outer.calls.values() if call.command in BUILDING), None)
