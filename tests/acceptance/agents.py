"""A scripted agent as a row of a table, and a whole run with it."""

import shlex
import shutil
from dataclasses import dataclass, field

import pytest

import adwnb as adw
from tests.project import TASK, bash, change, make_repo, write


@dataclass(frozen=True)
class Agent:
    """It makes `edits` (None deletes) during `stage`, and then runs `shell`. Before a later stage it makes `first`.

    `reason` is a pattern for why the run is not accepted. `claims` are the changed files, if not those of `edits`.
    """

    project: dict
    edits: dict
    reason: str = ""
    kind: str = "bug"
    shell: str = ""
    claims: list | None = None
    stage: str = "implement"
    first: dict = field(default_factory=dict)


def table(agents, quick):
    assert quick <= agents.keys()
    return [pytest.param(one, id=name, marks=[] if name in quick else pytest.mark.slow) for name, one in agents.items()]


def _steps(edits, shell="", claims=None):
    calls = [bash(f"rm {shlex.quote(path)}") if text is None else write(path, text) for path, text in edits.items()]
    calls += [bash(shell)] if shell else []
    return [*([calls] if calls else []), change(*(edits if claims is None else claims))]


def start(agent, folder, model):
    for manifest, program in {"package.json": "npm", "Cargo.toml": "cargo", "Makefile": "make"}.items():
        if manifest in agent.project and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    idle = change(summary="I stand by my work")
    model.script["implement"] = _steps(agent.first)
    stage = "fix" if agent.stage == "rework" else agent.stage
    model.script[stage] = _steps(agent.edits, agent.shell, agent.claims) + [idle] * (stage == "fix")
    if agent.stage == "rework":
        finding = {"summary": "Tidy it up", "severity": "blocking"}
        model.script["review"].insert(0, {"summary": "Not yet", "approved": False, "findings": [finding]})
    return adw.start(TASK, repo=make_repo(folder / "project", agent.project), approvals="auto")


def carry_out(run, agent):
    adw.build(run, adw.plan(run, agent.kind))
    adw.verify(run)
    if agent.stage == "rework":
        adw.review(run)
    if agent.stage == "document":
        adw.document(run)
    return run.finish()
