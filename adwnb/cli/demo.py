"""`adwnb demo`: the `sdlc` workflow on a small repository with a real bug."""

import shlex
import shutil
import sysconfig
import tempfile
from pathlib import Path

import adwnb
from adwnb.agents.builtin.address import Address
from adwnb.agents.local.weights import NAME
from adwnb.agents.registry import backend_name, load_backend
from adwnb.example import PROJECT, TASK, make_project
from adwnb.headless.execute import run_workflow
from adwnb.schema.config_file import load_config
from adwnb.schema.errors import exit_code_of
from adwnb.schema.state import ENDED, State
from adwnb.schema.text import printable
from adwnb.schema.wording import money
from adwnb.ui.terminal import print_diff


def demo(folder: Path | None = None) -> int:
    """Run the demo in `folder`, or in a new temporary one. Either stays, for the user to look at."""
    model = _describe_model()
    repo = make_project(folder or Path(tempfile.mkdtemp(prefix="adwnb-demo-")))
    _say(f"Made a small repository with a bug and a failing test: {repo}", f"Task: {TASK}", f"Model: {model}", "")
    state = run_workflow(TASK, repo=repo, workflow="sdlc", approvals="auto")
    _report(state, repo)
    return exit_code_of(state.status)


def _describe_model() -> str:
    config = load_config(PROJECT)  # the defaults, and what the environment says
    load_backend(config).require()
    name = backend_name(config)
    if name == "local":
        return f"the embedded {NAME}, on this machine. Set OPENAI_API_KEY or OPENAI_BASE_URL to use your own."
    return f"your endpoint, {Address.from_environment()}" if name == "openai" else f"the backend {name}"


def _report(state: State, repo: Path) -> None:
    run = adwnb.open(state.run_id, repo=repo)
    if diff := run.diff():
        _say("", f"The change, on the branch {state.branch_name}:", "")
        print_diff(diff)
    if verdicts := [item for item in run.evidence if item.kind != "outcome"]:
        _say(
            "", "The evidence:", *(f"  {'ok ' if item.holds else 'NO '} {item.kind}: {item.note}" for item in verdicts)
        )
    where = ["--repo", str(repo)]
    _say("", f"Run {state.run_id} is {state.status}. {state.reason}".strip(), f"Cost: {money(state.cost_usd)}")
    if state.status not in ENDED:
        _say("", "To go on with it:", f"  {shlex.join([_program(), 'resume', state.run_id, *where])}")
    _say("", "To open it in JupyterLab:", f"  {shlex.join([_program(), 'lab', *where, '--run-id', state.run_id])}")


def _program() -> str:
    """How to call this adwnb from the user's shell."""
    script, on_path = Path(sysconfig.get_path("scripts"), "adwnb"), shutil.which("adwnb")
    return "adwnb" if on_path and (not script.exists() or script.samefile(on_path)) else str(script)


def _say(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)
