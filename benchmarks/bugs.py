"""How many small bugs the embedded model fixes in 75 s each: driven by adwnb, or by aider.

    python benchmarks/bugs.py [--set functions|tuning|modules|FOLDER] [--aider PATH] [NAME ...]

Run `adwnb demo` once first, for the download. `--aider` names the program of an environment that has aider-chat.
`functions` and `tuning` are the halves of bug_set.py, and `modules` is module_bugs.toml.
In a FOLDER, each bug is a folder NAME with `project/NAME.py`, `project/test_NAME.py` and `held_back.py`.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from batch import make_repo
from bug_set import BUGS, Bug

from adwnb.agents.local.server import shared_server
from adwnb.agents.local.weights import model_path

SECONDS = 75
WITH_ADWNB = (
    "import sys, adwnb as adw; run = adw.start(sys.argv[1]); change = adw.build(run); adw.verify(run); run.finish();"
    "open(sys.argv[2], 'w').write((run.worktree / sys.argv[2]).read_text()); print(change.summary)"
)


@dataclass(frozen=True)
class Case:
    name: str
    module: str
    files: dict[str, str]
    held_back: str

    @property
    def tests(self) -> str:
        return f"test_{self.module}"

    @property
    def task(self) -> str:
        return f"A test in {self.tests} fails. Fix the bug in {self.module}."


def tests(bug: Bug, *, held_back: bool) -> str:
    right: dict[str, object] = {}
    exec(bug.source(broken=False), right)
    cases = enumerate(bug.calls(held_back=held_back))
    functions = [f"\n\ndef test_{bug.name}_{n}():\n    assert {call} == {eval(call, right)!r}\n" for n, call in cases]
    return f"from tools import {bug.name}\n" + "".join(functions)


def own_case(bug: Bug) -> Case:
    """The broken function lies between two sound ones."""
    at = BUGS.index(bug)
    neighbours = BUGS[at - 2], bug, BUGS[(at + 2) % len(BUGS)]
    source = "\n\n".join(one.source(broken=one is bug) for one in neighbours)
    files = {"tools.py": source, "test_tools.py": tests(bug, held_back=False)}
    return Case(bug.name, "tools.py", files, tests(bug, held_back=True))


def outside_case(folder: Path) -> Case:
    files = {path.name: path.read_text() for path in folder.glob("project/*.py")}
    return Case(folder.name, f"{folder.name}.py", files, (folder / "held_back.py").read_text())


def module_case(name: str, texts: dict[str, str]) -> Case:
    files = {f"{name}.py": texts["module"], f"test_{name}.py": texts["tests"]}
    return Case(name, f"{name}.py", files, texts["held_back"])


def cases_of(name: str) -> list[Case]:
    if name in ("functions", "tuning"):
        return list(map(own_case, BUGS[name == "functions" :: 2]))
    if name == "modules":
        modules = tomllib.loads(Path(__file__).with_name("module_bugs.toml").read_text())
        return [module_case(*item) for item in modules.items()]
    return [outside_case(path.parent) for path in sorted(Path(name).glob("*/held_back.py"))]


def passes(case: Case, source: str, tests: str) -> bool:
    """Among files written afresh, whatever became of the project's."""
    with TemporaryDirectory() as scratch, suppress(subprocess.TimeoutExpired):
        for name, text in (case.files | {case.module: source, case.tests: tests}).items():
            Path(scratch, name).write_text(text)
        pytest = [sys.executable, "-m", "pytest", "-x"]
        return subprocess.run(pytest, cwd=scratch, capture_output=True, timeout=20).returncode == 0
    return False


def contender(case: Case, aider: Path | None) -> tuple[list[str], dict[str, str]]:
    if aider is None:
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        return [sys.executable, "-c", WITH_ADWNB, case.task, case.module], {"XDG_CACHE_HOME": cache}
    server = shared_server(model_path())
    quiet = ["--yes-always", "--no-check-update", "--no-analytics", "--no-show-model-warnings", "--no-gitignore"]
    testing = ["--auto-test", "--test-cmd", f"{sys.executable} -m pytest -q", "--read", case.tests]
    env = {"OPENAI_API_BASE": server.url, "OPENAI_API_KEY": server.key, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    # aider fetches a price list as it starts. A closed port as its proxy keeps it on this machine.
    env |= {"HTTPS_PROXY": "http://127.0.0.1:1"}
    # The server ignores the model's name.
    about = ["--model", "openai/gpt-3.5-turbo", "--edit-format", "whole", "--map-tokens", "0"]
    return [str(aider), *about, *quiet, *testing, "--message", case.task, case.module], env


def attempt(case: Case, aider: Path | None) -> tuple[str, float, str]:
    """The module as it is when the contender ends or its time is up, the seconds until then, and its last line."""
    command, env = contender(case, aider)
    with TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        folder, began = make_repo(Path(scratch, "project"), case.files), time.monotonic()
        env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}", "HOME": scratch, **env}
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        ) as process:
            try:
                process.wait(SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        return (folder / case.module).read_text(), time.monotonic() - began, log.read().strip().rpartition("\n")[2]


def outcome_of(case: Case, source: str) -> str:
    assert not passes(case, case.files[case.module], case.files[case.tests]), f"{case.name} is not broken"
    if not passes(case, source, case.files[case.tests]):
        return "not fixed"
    return "fixed" if passes(case, source, case.held_back) else "fails held-back tests"


def main() -> None:
    parser = argparse.ArgumentParser(description="How many small bugs the embedded model fixes.")
    parser.add_argument("names", nargs="*", help="only these of the set")
    parser.add_argument("--set", default="functions")
    parser.add_argument("--aider", type=Path)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for case in cases_of(options.set):
        if case.name in options.names or not options.names:
            source, seconds, said = attempt(case, options.aider)
            outcomes[outcome := outcome_of(case, source)] += 1
            print(f"{case.name:28}{outcome:22}{seconds:3.0f} s, load {os.getloadavg()[0]:.1f}  {said}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
