"""One agent call: prompt, answer, and corrections in the same conversation until the envelope holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from adwnb.agents.backend import Turn
from adwnb.agents.commands import Command, argument_text
from adwnb.agents.graphs import interpreter
from adwnb.agents.graphs.package import Package
from adwnb.agents.prompt import compose, describe_envelope
from adwnb.agents.registry import choose_model
from adwnb.agents.replies import find_envelope, strip_thinking
from adwnb.engine.calls.dry_run import end_dry_run
from adwnb.engine.calls.graphs import graph_used
from adwnb.engine.calls.host import CallHost
from adwnb.engine.calls.routing import backend_for
from adwnb.engine.calls.view import CallView
from adwnb.engine.calls.write_limits import WriteLimits
from adwnb.engine.checking import require_checks
from adwnb.engine.replay.fingerprints import is_built_in
from adwnb.engine.replay.invocation import AgentOptions
from adwnb.engine.session import Session
from adwnb.journal.conversation import Conversation
from adwnb.journal.files import replace_file
from adwnb.journal.step import Step
from adwnb.schema.config_file import describe
from adwnb.schema.envelopes import Answer, Envelope
from adwnb.schema.errors import Rejected, UsageError
from adwnb.schema.events import CallStarted, GateChecked
from adwnb.schema.gates import Gate, GateReport
from adwnb.schema.results import LABELS, Result
from adwnb.ui.displays import current_display

JSON_CORRECTIONS = 2
GATE_CORRECTIONS = 2


@dataclass(frozen=True)
class Order:
    """What a phase asks of an agent."""

    command: Command
    arguments: Sequence[object]
    previous: BaseModel | None
    output_type: type[BaseModel]
    options: AgentOptions
    continues: CallStarted | None
    graph: Package | None = None
    """Answers in the backend's place."""
    images: Sequence[Path] = ()


class AgentCall:
    """All its progress is in the conversation, so a new one for the same step and key takes up where that ends."""

    def __init__(self, session: Session, step: Step, key: str, order: Order) -> None:
        self._session, self._step, self._order = session, step, order
        name = f"agents/{step.id}/{key}.jsonl"
        self._start = step.calls.get(name) or self._begin(name)
        self._conversation = Conversation(session.folder, name, self._start.continues)
        self._view = CallView(session, step, self._start)
        self._limits = WriteLimits(session, step, order.command.name, self._writes(), self._view, self._conversation)

    def complete(self) -> BaseModel:
        if not self._conversation.prompts:
            self._conversation.ask(self._prompt(), "task", self._order.images)
        while True:
            answer = self._answer()
            end_dry_run(self._session, self._start, self._conversation)
            envelope = self._parse(answer)
            if envelope is not None and self._passes_gates(envelope):
                self._write_files(envelope)
                return self._labelled(envelope)

    def _begin(self, name: str) -> CallStarted:
        session, order = self._session, self._order
        if not order.command.read_only:
            require_checks(session.config)
        earlier = order.continues
        backend = backend_for(session, self._step, order.command.name, order.options.backend, earlier)
        stays = earlier and (earlier.backend or session.config.backend) == backend
        if earlier and stays and not order.options.model and not order.command.model:
            model, tier = earlier.model, earlier.tier
        else:
            model, tier = choose_model(
                session.config, session.backend(backend), order.command, order.options.model, backend
            )
        late = self._step.parent or self._step.children
        start = CallStarted(
            phase_id=self._step.id,
            conversation=name,
            continues=earlier.conversation if earlier else None,
            command=order.command.name,
            fingerprint=order.command.fingerprint,
            graph=graph_used(session, order.graph, backend) if order.graph else None,
            read_only=order.command.read_only,
            backend=backend,
            model=model,
            tier=tier,
            tree=session.worktree.look_again() if late else session.worktree.snapshot(),
        )
        session.journal.append(start)
        return start

    def _prompt(self) -> str:
        order, command, arguments = self._order, self._order.command, self._order.arguments
        if order.continues and order.continues.command == command.name and order.previous:
            # The agent has this command's text already.
            command, arguments = replace(command, body="Do it again, in the light of this.", arguments=()), ()
        instructions = order.options.instructions
        return compose(
            command, arguments, previous=order.previous, instructions=instructions, output_type=order.output_type
        )

    def _answer(self) -> str:
        with current_display().activity(
            f"{self._step.name}: /{self._start.command} on {self._start.model}"
        ) as activity:
            host = CallHost(self._session, self._step, self._start, self._conversation, self._view, activity)
            try:
                if self._order.graph:  # it may have nodes left after the model's answer
                    with self._session.worktree.undisturbed(False):
                        return interpreter.answer(self._turn(host), self._order.graph)
                if self._conversation.answer is None:
                    with self._session.worktree.undisturbed(False):
                        self._session.backend(self._start.backend).respond(self._turn(host))
            except BaseException:
                if not self._step.stop:
                    self._on_record(self._limits.roll_back())
                raise
            finally:
                self._session.shell.end_strays()
        return self._conversation.answer or ""

    def _turn(self, host: CallHost) -> Turn:
        session, order = self._session, self._order
        return Turn(
            run_id=session.run_id,
            task=session.record.start.brief,
            repo=session.repository.root,
            command=order.command,
            arguments=[argument_text(argument) for argument in order.arguments],
            previous=order.previous,
            instructions=order.options.instructions,
            output_type=order.output_type,
            model=self._start.model,
            tier=self._start.tier,
            config=session.config,
            worktree=session.worktree.path,
            conversation=self._conversation,
            host=host,
        )

    def _parse(self, answer: str) -> BaseModel | None:
        """The envelope, or None once a correction has been asked for."""
        output_type, values = self._order.output_type, {}
        try:
            values = find_envelope(answer)
            labels = LABELS if issubclass(output_type, Result) else set()
            return output_type.model_validate({key: value for key, value in values.items() if key not in labels})
        except ValueError as error:
            fault = describe(error) if isinstance(error, ValidationError) else str(error)
        if output_type is Answer and (text := strip_thinking(answer).strip()):
            return Answer(summary=text)
        if values.get("status") == "fail":
            raise self._rejection(f"the agent gave up: {values.get('summary') or 'it gave no reason'}")
        if self._conversation.prompts.count("json") >= JSON_CORRECTIONS:
            raise self._rejection(f"no valid JSON envelope after {JSON_CORRECTIONS} corrections: {fault}")
        self._session.notice(f"{self._step.name}: the envelope is malformed, asking again. {fault}", "warning")
        correction = f"Your reply holds no valid JSON envelope: {fault}\n\n{describe_envelope(output_type)}"
        self._conversation.ask(correction, "json")
        return None

    def _passes_gates(self, envelope: BaseModel) -> bool:
        """If not, a correction has been asked for."""
        # A reviewer may call its "no" a failure; that is a verdict, not giving up.
        evidence = envelope.evidence() if isinstance(envelope, Result) else None
        if isinstance(envelope, Envelope) and envelope.status == "fail" and (not evidence or evidence.holds):
            raise self._rejection(f"the agent gave up: {envelope.summary}")
        limits = self._on_record(self._limits.enforce(getattr(envelope, "changed_files", ())))
        reports = [limits, *(self._judge(gate, envelope) for gate in self._order.options.gates)]
        faults = [f"{report.gate}: {item.item}: {item.note}" for report in reports for item in report.violations]
        if not faults:
            return True
        retries = self._order.options.retries
        if self._conversation.prompts.count("gate") >= (GATE_CORRECTIONS if retries is None else retries):
            raise self._rejection("; ".join(faults[:10]))
        self._session.notice(f"{self._step.name}: correcting the agent. {'; '.join(faults[:3])}", "warning")
        listed = "\n".join(f"- {fault}" for fault in faults[:50])
        correction = (
            f"Your answer was not accepted:\n{listed}\n\nPut this right, then end with the JSON envelope again."
        )
        self._conversation.ask(correction, "gate")
        return False

    def _judge(self, gate: Gate, envelope: BaseModel) -> GateReport:
        name = getattr(gate, "__name__", type(gate).__name__)
        with self._session.worktree.undisturbed(is_built_in(gate)):
            report = gate(envelope, self._view)
        if not isinstance(report, GateReport):
            raise UsageError(f"The gate {name} must return a GateReport, not {type(report).__name__}.")
        return self._on_record(report.model_copy(update={"gate": report.gate or name}))

    def _writes(self) -> Sequence[str] | None:
        """A fix with no limit of its own is held to that of the command whose conversation it continues."""
        own = self._order.command.writes
        return self._session.commands.get(self._view.first_call.command).writes if own is None else own

    def _on_record(self, report: GateReport) -> GateReport:
        if report.items:
            attempt = self._conversation.prompts.count("gate") + 1
            place = self._start.model_dump(include={"phase_id", "conversation"})
            self._session.journal.append(GateChecked(gate=report.gate, items=report.items, attempt=attempt, **place))
        return report

    def _rejection(self, reason: str) -> Rejected:
        self._on_record(self._limits.roll_back())
        return Rejected(f"{self._step.name}: {reason}")

    def _labelled(self, envelope: BaseModel) -> BaseModel:
        """A read-only agent judged the tree that it was shown, whatever a person has edited since."""
        if not isinstance(envelope, Result):
            return envelope
        tree = self._start.tree if self._start.read_only else self._session.worktree.snapshot()
        return envelope.model_copy(update={"tree": tree, "phase_id": self._step.id})

    def _write_files(self, envelope: BaseModel) -> None:
        folder = self._session.folder / Path(self._start.conversation).parent
        replace_file(folder / "envelope.json", envelope.model_dump_json(indent=2) + "\n")
        replace_file(folder / "summary.md", f"{envelope}\n")
