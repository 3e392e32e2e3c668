"""How many small bugs the embedded model fixes in 75 s each: driven by adwnb, or by aider.

    python benchmarks/bugs.py [--half report|tune] [--aider PATH] [--most N]

Run `adwnb demo` once first, for the download. `--aider` names the program of an environment that has aider-chat.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bug_set import BUGS, Bug

from adwnb.agents.local.server import shared_server
from adwnb.agents.local.weights import model_path
from adwnb.workspace.git import Git

SECONDS = 75
TASK = "A test in test_tools.py fails. Fix the bug in tools.py."
WITH_ADWNB = (
    "import sys, adwnb as adw; run = adw.start(sys.argv[1]); adw.build(run); adw.verify(run); run.finish();"
    "open('tools.py', 'w').write((run.worktree / 'tools.py').read_text())"
)


def tests(bug: Bug, *, held_back: bool) -> str:
    right: dict[str, object] = {}
    exec(bug.source(broken=False), right)
    cases = enumerate(bug.calls(held_back=held_back))
    functions = [f"\n\ndef test_{bug.name}_{n}():\n    assert {call} == {eval(call, right)!r}\n" for n, call in cases]
    return f"from tools import {bug.name}\n" + "".join(functions)


def make_project(bug: Bug, folder: Path) -> None:
    """The broken function lies between two sound ones."""
    at = BUGS.index(bug)
    neighbours = BUGS[at - 2], bug, BUGS[(at + 2) % len(BUGS)]
    (folder / "tools.py").write_text("\n\n".join(one.source(broken=one is bug) for one in neighbours))
    (folder / "test_tools.py").write_text(tests(bug, held_back=False))
    git = Git(folder).using("user.name=adwnb", "user.email=adwnb@localhost")
    git("init")
    git("add", ".")
    git("commit", "--no-gpg-sign", "--message", "Add tools")


def passes(bug: Bug, folder: Path, *, held_back: bool) -> bool:
    """From tests written afresh, whatever became of the project's."""
    code = (
        tests(bug, held_back=held_back) + "\n[test() for name, test in list(globals().items()) if name[:5] == 'test_']"
    )
    with suppress(subprocess.TimeoutExpired):
        return subprocess.run([sys.executable, "-Bc", code], cwd=folder, capture_output=True, timeout=5).returncode == 0
    return False


def contender(aider: Path | None) -> tuple[list[str], dict[str, str]]:
    if aider is None:
        return [sys.executable, "-c", WITH_ADWNB, TASK], {
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        }
    server = shared_server(model_path())
    quiet = ["--yes-always", "--no-check-update", "--no-analytics", "--no-show-model-warnings", "--no-gitignore"]
    testing = ["--auto-test", "--test-cmd", f"{sys.executable} -m pytest -q", "--read", "test_tools.py"]
    env = {"OPENAI_API_BASE": server.url, "OPENAI_API_KEY": server.key, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    # aider fetches a price list as it starts. A closed port as its proxy keeps it on this machine.
    env |= {"HTTPS_PROXY": "http://127.0.0.1:1"}
    # The server ignores the model's name.
    about = ["--model", "openai/gpt-3.5-turbo", "--edit-format", "whole", "--map-tokens", "0"]
    return [str(aider), *about, *quiet, *testing, "--message", TASK, "tools.py"], env


def attempt(bug: Bug, command: list[str], env: dict[str, str]) -> str:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        folder.mkdir()
        make_project(bug, folder)
        assert not passes(bug, folder, held_back=False), f"{bug.name} is not broken"
        env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}", "HOME": scratch, **env}
        silent = subprocess.DEVNULL
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=silent, stdout=silent, stderr=silent, start_new_session=True
        ) as process:
            try:
                process.wait(SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        if not passes(bug, folder, held_back=False):
            return "not fixed"
        return "fixed" if passes(bug, folder, held_back=True) else "fails held-back tests"


def main() -> None:
    parser = argparse.ArgumentParser(description="How many small bugs the embedded model fixes.")
    parser.add_argument("--half", choices=["report", "tune"], default="report")
    parser.add_argument("--aider", type=Path)
    parser.add_argument("--most", type=int)
    options = parser.parse_args()
    command, env = contender(options.aider)
    outcomes: Counter[str] = Counter()
    for bug in BUGS[options.half == "report" :: 2][: options.most]:
        began = time.monotonic()
        outcomes[outcome := attempt(bug, command, env)] += 1
        print(f"{bug.name:16}{outcome:24}{time.monotonic() - began:3.0f} s, load {os.getloadavg()[0]:.1f}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
