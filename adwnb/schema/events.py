"""The lines of a journal. A change here is a change of the stored format: see docs/journal.md."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from adwnb.schema.approvals import Decision, Request
from adwnb.schema.base import Frozen, now
from adwnb.schema.checks import Objection, TestResult
from adwnb.schema.config import Approvals, Config, Tier
from adwnb.schema.gates import GateItem
from adwnb.schema.results import Evidence
from adwnb.schema.state import Status
from adwnb.schema.usage import Usage

FORMAT = 1
Kind = Literal["agent", "code", "engineer"]


class Stored(Frozen):
    """A Python value as JSON. `model` and `module` name its class, if it is a pydantic model."""

    model: str | None = None
    module: str | None = None
    value: Any = None


class Stamped(Frozen):
    type: str
    at: datetime = Field(default_factory=now)


class IssueTask(Frozen):
    """An issue as it was when the run began. `text` is for agents; `vouched` is what people with write access wrote."""

    slug: str
    url: str
    title: str
    text: str
    vouched: str


class RunHeading(Stamped):
    """A run's first event, less the settings, which take the longest to read.

    `base_commit` is `head_commit`, or a commit on it with the uncommitted changes that were brought along.
    """

    type: Literal["run_started"] = "run_started"
    format: int = FORMAT
    run_id: str
    task: str
    workflow: str
    approvals: Approvals
    head_commit: str
    base_commit: str
    base_tree: str
    branch_name: str
    base_branch: str | None = None
    issue_number: int | None = None
    issue: IssueTask | None = None
    parent: str | None = None
    fork_name: str | None = None
    dry_run: bool = False

    @property
    def brief(self) -> str:
        """The task as agents get it. Of an issue, `task` has only the number and the title."""
        return self.issue.text if self.issue else self.task


class RunStarted(RunHeading):
    config: Config


class PullRequestWanted(Stamped):
    type: Literal["pull_request_wanted"] = "pull_request_wanted"


class ConfigReloaded(Stamped):
    type: Literal["config_reloaded"] = "config_reloaded"
    config: Config


class SandboxChosen(Stamped):
    """The mechanism that held its probe, or "none". `waiver` is a person's choice to go on where none holds."""

    type: Literal["sandbox_chosen"] = "sandbox_chosen"
    mechanism: str
    gaps: list[str] = []
    waiver: Decision | None = None


class RunStopped(Stamped):
    """An end that no phase saw, such as a dead kernel or a notebook without `run.finish()`."""

    type: Literal["run_stopped"] = "run_stopped"
    status: Status
    reason: str


class PhasesSuperseded(Stamped):
    """A rewind to `tree` and `commit`. The ref `kept` holds what was there."""

    type: Literal["phases_superseded"] = "phases_superseded"
    phase_ids: list[str]
    reason: str
    tree: str
    commit: str
    kept: str | None = None


class InPhase(Stamped):
    phase_id: str


class PhaseStarted(InPhase):
    """Calls are matched to this step by `key`, and compared by `inputs`.

    In the notebook's order it comes `after` another step, or `replaces` one. A step `aside` was made outside the
    notebook, so nobody misses it when it is not called again. One that `observes` has no place in that order. An
    `inherited` one was copied from the run that this one is a fork of.
    """

    type: Literal["phase_started"] = "phase_started"
    name: str
    key: str
    function: str
    kind: Kind
    owner: str
    description: str
    inputs: str = ""
    parent: str | None = None
    after: str | None = None
    replaces: str | None = None
    aside: bool = False
    concludes: bool = False
    observes: bool = False
    inherited: bool = False
    cell: str | None = None
    tree: str


class PhaseBound(InPhase):
    """The step was replayed by another cell, which owns it from now on."""

    type: Literal["phase_bound"] = "phase_bound"
    cell: str


class PhaseAdopted(InPhase):
    """The step was made `aside`, and has turned out to be one of the notebook's first."""

    type: Literal["phase_adopted"] = "phase_adopted"


class PhaseStopped(InPhase):
    """The step is left open, with `tree` as its work so far."""

    type: Literal["phase_stopped"] = "phase_stopped"
    status: Literal["waiting", "failed"]
    reason: str
    tree: str


class PhaseResumed(InPhase):
    type: Literal["phase_resumed"] = "phase_resumed"


class PhaseFinished(InPhase):
    """`alias` is what `inputs` would be if the call were given its own result, as in `plan = approve(run, plan)`."""

    type: Literal["phase_finished"] = "phase_finished"
    rejected_by: Literal["machine", "person"] | None = None
    reason: str = ""
    result: Stored = Field(default_factory=Stored)
    evidence: Evidence | None = None
    alias: str | None = None
    tree: str
    commit: str


class TreeReset(InPhase):
    """The step has put the worktree and the branch somewhere else. The ref `kept` holds what was there."""

    type: Literal["tree_reset"] = "tree_reset"
    tree: str
    commit: str
    kept: str


class Forked(InPhase):
    """The step has made a fork that spends this run's budget."""

    type: Literal["forked"] = "forked"
    run_id: str


class Remembered(InPhase):
    """The value of something that an open step must not do twice."""

    type: Literal["remembered"] = "remembered"
    key: str
    result: Stored


class GraphUsed(Frozen):
    """`files` are those of its package that lie in the project."""

    source: str
    fingerprint: str
    files: list[str]


class CallStarted(InPhase):
    type: Literal["call_started"] = "call_started"
    conversation: str
    continues: str | None = None
    command: str
    fingerprint: str
    graph: GraphUsed | None = None
    read_only: bool
    backend: str | None = None
    model: str
    tier: Tier | None = None
    tree: str


class ModelCalled(InPhase):
    type: Literal["model_called"] = "model_called"
    conversation: str
    command: str
    usage: Usage


class ToolCalled(InPhase):
    type: Literal["tool_called"] = "tool_called"
    tool: str
    detail: str
    ok: bool
    seconds: float


class GateChecked(InPhase):
    """`attempt` counts the answers that gates have judged in this conversation, from 1."""

    type: Literal["gate_checked"] = "gate_checked"
    conversation: str
    gate: str
    attempt: int
    items: list[GateItem]


class CheckFacts(Stamped):
    check: str
    tree: str
    passed: bool
    cached: bool
    seconds: float
    tests: list[TestResult]


class BaseChecked(CheckFacts):
    type: Literal["base_checked"] = "base_checked"


class ChecksRan(InPhase, CheckFacts):
    type: Literal["checks_ran"] = "checks_ran"
    objections: list[Objection] = []


class ApprovalRequested(InPhase):
    type: Literal["approval_requested"] = "approval_requested"
    request: Request


class ApprovalDecided(InPhase):
    type: Literal["approval_decided"] = "approval_decided"
    request_id: str
    decision: Decision


class Pushed(InPhase):
    type: Literal["pushed"] = "pushed"
    remote: str
    branch: str
    commit: str


class PullRequestOpened(InPhase):
    type: Literal["pull_request_opened"] = "pull_request_opened"
    number: int
    url: str


class Logged(InPhase):
    type: Literal["logged"] = "logged"
    facts: dict[str, Any]


Event = Annotated[
    RunStarted
    | ConfigReloaded
    | SandboxChosen
    | RunStopped
    | PhasesSuperseded
    | PhaseStarted
    | PhaseBound
    | PhaseAdopted
    | PhaseStopped
    | PhaseResumed
    | PhaseFinished
    | TreeReset
    | Forked
    | Remembered
    | CallStarted
    | ModelCalled
    | ToolCalled
    | GateChecked
    | BaseChecked
    | ChecksRan
    | ApprovalRequested
    | ApprovalDecided
    | PullRequestWanted
    | Pushed
    | PullRequestOpened
    | Logged,
    Field(discriminator="type"),
]
