"""`ph`: what a phase function works with."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from adwnb.agents.graphs.package import Package, load_graph
from adwnb.engine import asking, checking, steps
from adwnb.engine.baseline import failing_tests
from adwnb.engine.calls.call import AgentCall, Order
from adwnb.engine.fork import fork, steps_before
from adwnb.engine.replay.invocation import AgentOptions, Invocation
from adwnb.engine.replay.rewind import require_unpushed
from adwnb.engine.replay.stored import load, store
from adwnb.journal.step import Step
from adwnb.schema.approvals import Decision, Subject
from adwnb.schema.checks import CheckResult, is_image
from adwnb.schema.config import Config
from adwnb.schema.envelopes import Envelope
from adwnb.schema.errors import Rejected, UsageError
from adwnb.schema.events import CallStarted, Forked, Logged, Remembered, Stored
from adwnb.schema.gates import Gate
from adwnb.schema.output import Output
from adwnb.schema.text import clip
from adwnb.schema.wording import listing

if TYPE_CHECKING:
    from adwnb.engine.run import Run

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_DIFF_CHARACTERS = 100_000


class Phase:
    """A phase that was cut short runs again from its top, and each method then returns what it returned before."""

    def __init__(self, run: "Run", step: Step, call: Invocation) -> None:
        self.run = run
        self.options = call.options
        self.unclaimed = list(step.children)
        self._session = run.session
        self._step = step
        self.redo = call.redo
        self._counts: Counter[str] = Counter()
        self._scope = ""

    @property
    def id(self) -> str:
        return self._step.id

    @property
    def task(self) -> str:
        return self.run.task

    @property
    def worktree(self) -> Path:
        return self._session.worktree.path

    @property
    def config(self) -> Config:
        return self._session.config

    @property
    def tree(self) -> str:
        """The hash of what is in the worktree now."""
        return self._session.worktree.snapshot()

    @property
    def note_on_failing_tests(self) -> str:
        """For an agent: what fails on the base commit, if anything does."""
        failing = failing_tests(self._session.record)
        return f"These tests fail before any change, and must pass after it: {listing(failing, 30)}" if failing else ""

    @overload
    def call(self, command: str, *arguments: object, output_type: type[M], **options: Any) -> M: ...

    @overload
    def call(self, command: str, *arguments: object, **options: Any) -> Envelope: ...

    def call(  # type: ignore[misc]
        self,
        command: str,
        *arguments: object,
        previous: BaseModel | None = None,
        output_type: type[BaseModel] = Envelope,
        gates: Sequence[Gate] = (),
        retries: int | None = None,
        model: str | None = None,
        instructions: str = "",
        continues: CallStarted | None = None,
        graph: Package | None = None,
        images: Sequence[Path] = (),
    ) -> BaseModel:
        """Have an agent carry out a slash command, and return its envelope once the gates pass it.

        `previous` is handed to the agent. `continues`, from `last_call`, goes on in that conversation.
        `graph`, from `load_graph`, takes the place of the agent's own loop.
        `images` are files in the run's folder, such as a check's screenshots, to show with the prompt.
        """
        asked = AgentOptions(model, instructions, gates, retries)
        standing = self.config.instructions.get(command.strip().removeprefix("/"))
        options = replace(
            asked,
            model=self.options.model or model or (graph.model if graph else None),
            instructions="\n\n".join(filter(None, [instructions, standing, self.options.instructions])),
            gates=[*gates, *self.options.gates],
            backend=self.options.backend,
            retries=retries if self.options.retries is None else self.options.retries,
        )
        order = Order(self._session.commands.get(command), arguments, previous, output_type, options, continues, graph)
        order = replace(order, images=self._in_run_folder(images))
        key = self._next_key(order.command.name.replace("/", "-"))
        # The phase may catch a refusal and go on, and gates must not judge that answer again on a later tree.
        if refusal := self._step.memory.get(f"{key}!"):
            raise Rejected(refusal.value)
        try:
            return self._remembered(
                key, lambda: AgentCall(self._session, self._step, key, order).complete(), output_type
            )
        except Rejected as rejection:
            if not rejection.by_person:
                self._session.journal.append(
                    Remembered(phase_id=self.id, key=f"{key}!", result=Stored(value=str(rejection)))
                )
            raise

    def load_graph(self, package: str | Path) -> Package:
        """The validated agent graph with this name, or at this path in the project."""
        return load_graph(package, self._session.repository.root)

    def last_call(self, *commands: str, phase_id: str | None = None) -> CallStarted | None:
        """The run's latest finished call of one of `commands`, or of any in the phase `phase_id`."""
        return self._session.record.last_call(*commands, phase_id=phase_id)

    def latest(self, result_type: type[M]) -> M | None:
        """The run's latest result of exactly this type."""
        return self._session.record.latest(result_type)

    def reset(self, tree: str, commit: str) -> None:
        """Put the worktree at `tree` and the branch at `commit`. What was there is kept under a ref."""
        require_unpushed(self._session.record, "replace its commits")
        self.once("reset", lambda: steps.reset_tree(self._session, self._step, tree, commit))

    def fork(self, name: str) -> "Run":
        """A fork from where this phase began, which spends this run's budget."""
        session, (*_, outermost) = self._session, self._step.lineage()
        child = fork(session, steps_before(session, outermost), name)
        child.payer, session.attempts[child.run_id] = session, child.record
        if child.run_id not in session.record.attempts:
            session.journal.append(Forked(phase_id=self.id, run_id=child.run_id))
        return type(self.run).made_ready(child)

    def diff_for_agent(self) -> str:
        """The run's diff, cut to a size that suits a prompt."""
        repository, base, tree = self._session.repository, self._session.record.start.base_tree, self.tree
        diff = repository.diff(base, tree)
        if len(diff) <= _DIFF_CHARACTERS:
            return diff or "No file has changed."
        files = listing(list(repository.changes(base, tree)), 300)
        commit = self._session.record.start.base_commit
        return f"{clip(diff, _DIFF_CHARACTERS)}\nFor the rest, run `git diff {commit} -- FILE` on: {files}"

    def shell(self, command: str, seconds: float | None = None) -> Output:
        """Run a command in the worktree. A non-zero exit is no error: look at `.ok`."""
        limit = seconds or self.config.limits.command_seconds
        with self._session.worktree.undisturbed(False):
            return self.once("shell", lambda: self._session.shell.run(command, limit), Output)

    def check(self, name: str = "default") -> CheckResult:
        """Run a check set on the present tree. Returned from the phase, the result is evidence."""
        session, step = self._session, self._step
        return self.once("check", lambda: checking.run_set(session, step, name, fresh=self.redo), CheckResult)

    def ask(self, subject: Subject, prompt: str, text: str = "", *, needs_person: bool = False) -> Decision:
        """Have a person decide on `text`, or on the present diff. Raises `Paused` when nobody is there.

        What `needs_person` is not passed by `approvals="auto"`.
        """
        return asking.ask(
            self._session, self._step, self._next_key("ask"), subject, prompt, text, needs_person=needs_person
        )

    def log(self, **facts: object) -> None:
        """Put facts in the journal."""
        event = Logged(phase_id=self.id, facts=to_jsonable_python(facts, fallback=repr))
        self.once("log", lambda: self._session.journal.append(event))

    def once(self, label: str, action: Callable[[], T], returns: Any = Any) -> T:
        """Do something that must not be done again if this phase is cut short later and continued."""
        return self._remembered(self._next_key(f"once-{label}"), action, returns)

    def _remembered(self, key: str, action: Callable[[], T], returns: Any) -> T:
        if key not in self._step.memory:
            # What the action counts is its own, since a continued phase skips it.
            outer, self._scope = self._scope, f"{key}."
            try:
                result = store(action(), key)
            finally:
                self._scope = outer
            self._session.journal.append(Remembered(phase_id=self.id, key=key, result=result))
        value: T = load(self._step.memory[key], returns)
        return value

    def _in_run_folder(self, images: Sequence[Path]) -> list[Path]:
        """A conversation only names its images, so they must last as long as the run."""
        folder = self._session.folder
        paths = [folder / image for image in images]
        for path in paths:
            if not (path.is_relative_to(folder) and ".." not in path.parts and is_image(path.name) and path.is_file()):
                raise UsageError(f"{path} is no PNG, JPEG, GIF or WebP file in the run's folder. Copy it to {folder}.")
        return paths

    def _next_key(self, label: str) -> str:
        label = self._scope + label
        self._counts[label] += 1
        return label if self._counts[label] == 1 else f"{label}.{self._counts[label]}"
