"""Where a run stands."""

from typing import Literal

from adwnb.schema.results import Shown
from adwnb.schema.text import title
from adwnb.schema.wording import money

Status = Literal["running", "waiting", "failed", "rejected", "accepted"]
ENDED = ("accepted", "rejected")
"""The statuses from which a resume changes nothing."""
PIPE_WORKFLOW = "shell"
"""That of a run which `adwnb phase` or `adwnb command` began. It has no notebook."""


class State(Shown):
    run_id: str
    status: Status
    reason: str
    phase: str | None
    task: str
    workflow: str
    issue_number: int | None
    issue_class: str | None
    branch_name: str
    worktree: str
    plan_file: str | None
    cost_usd: float | None
    pull_request_url: str | None = None

    def __str__(self) -> str:
        facts = {
            "task": title(self.task),
            "phase": self.phase,
            "branch": self.branch_name,
            "PR": self.pull_request_url,
            "worktree": self.worktree,
            "plan": self.plan_file,
            "cost": money(self.cost_usd),
        }
        headline = f"Run {self.run_id}: {self.status}" + (f". {self.reason}" if self.reason else "")
        return "\n".join([headline, *(f"  {name:9}{value}" for name, value in facts.items() if value)])
