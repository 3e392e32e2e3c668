"""How long each feature takes from a script, a notebook cell and the command line, on a small and a large project.

The model and GitHub are instant, and the check only copies a JUnit report, so the time is adwnb's own. A cell's time
includes drawing its result, and a command's includes Python's start. Each is taken once, after a run to warm up.

    python benchmarks/features.py [small] [large]
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from batch import BIN, SCRIPT, make_repo
from history import MadeUpRun
from latency import cells, seconds

from adwnb.testing import ScriptedModel, call
from adwnb.testing.github import FakeGitHub


@dataclass(frozen=True)
class Size:
    earlier_runs: int
    tests: int
    changed_files: int
    comments: int


SIZES = {"small": Size(3, 5, 1, 2), "large": Size(3000, 5000, 1000, 300)}
START = "adw.start(f'{name} %s', approvals='auto')"
SDLC = (
    "plan = adw.approve(run, adw.plan(run, adw.classify(run))); adw.build(run, plan); adw.verify(run); "
    "adw.review(run, plan); adw.document(run); adw.ship(run); run.finish()"
)
AUTO = "--approvals auto"
# What it is; in Python; in a shell. They run in this order, and the first of each interface is not timed.
FEATURES = [
    ("", f"import adwnb as adw; run = {START % 'warm'}; {SDLC}", f"adwnb run warm {AUTO}"),
    ("start", f"run = {START % 'main'}", None),
    ("sdlc", SDLC, f"adwnb run main --run-id main {AUTO}"),
    ("sdlc again", f"run = {START % 'main'}; {SDLC}", "adwnb resume main"),
    ("status", "run", "adwnb status"),
    ("diff", "run.diff()", "adwnb diff main"),
    ("transcript", "run.transcript()", None),
    ("ask", "run.ask('Why?')", None),
    ("fork", "run.fork(at='review')", None),
    ("rewind and build", "run.rewind('build'); adw.build(run, plan)", None),
    ("two attempts", f"run = {START % 'tries'}; adw.attempts(run, models=['light', 'base'])", None),
    ("graph", f"run = {START % 'graph'}; adw.graph(run)", None),
    ("slash command", "adw.command(run, '/analyze', 'this')", "adwnb command /analyze this"),
    ("twenty checks", "[adw.check(run) for _ in range(20)][-1]", None),
    ("flow", "adw.flow('bugfix')", "adwnb flow check"),
    ("compose", "adw.compose(name)", "adwnb flow compose this"),
    ("run a flow", None, f"adwnb run flow --workflow do {AUTO}"),
    ("three piped phases", None, "adwnb phase plan piped | adwnb phase build | adwnb phase verify"),
    ("pause", None, "adwnb run paused --run-id paused || test $? = 75"),
    ("inbox, approve", "adw.inbox()", "adwnb approve paused"),
    ("issue to PR", f"run = adw.start(issue, approvals='auto'); {SDLC}", f"adwnb run $issue --run-id pr {AUTO}"),
    ("review comments", "adw.address_review(run)", "adwnb feedback pr"),
    ("watch, idle", None, "adwnb watch --label none --once"),
    ("batch of four", "adw.batch([f'{name} {n}' for n in range(4)], approvals='auto')", f"adwnb batch four.csv {AUTO}"),
    ("history, report", "adw.history().cost_per_change()", "adwnb report"),
    ("doctor", None, "adwnb doctor"),
]


def make_project(folder: Path, size: Size) -> Path:
    cases = "".join(f'<testcase classname="tests.test_calc" name="test_{n}" time="0.01"/>' for n in range(size.tests))
    failing = '<testcase classname="tests.test_calc" name="test_add"><failure message="no"/></testcase>'
    passing = '<testcase classname="tests.test_calc" name="test_add"/>'
    check = "if grep -q fixed calc.txt; then cp green.xml $ADWNB_JUNIT; else cp red.xml $ADWNB_JUNIT; false; fi"
    files = {
        ".gitignore": "runs\n",
        "calc.txt": "broken\n",
        "red.xml": f"<testsuite>{cases}{failing}</testsuite>",
        "green.xml": f"<testsuite>{cases}{passing}</testsuite>",
        "four.csv": "task\none\ntwo\nthree\nfour\n",
        "adwnb.toml": f"[checks]\ndefault = ['{check}']\n",
    }
    repo = make_repo(folder / "project", files | dict.fromkeys(changed(size)[1:], "x = 0\n" * 40))
    subprocess.run(["git", "clone", "-q", "--bare", repo, folder / "remote.git"], check=True)
    subprocess.run(["git", "remote", "add", "origin", folder / "remote.git"], cwd=repo, check=True)
    for number in range(size.earlier_runs):
        MadeUpRun(number).save(repo / "runs")
    return repo


def changed(size: Size) -> list[str]:
    return ["calc.txt", *(f"package{n % 20}/module{n}.py" for n in range(size.changed_files - 1))]


def script(size: Size) -> dict[str, list[object]]:
    edit = "echo fixed >calc.txt; find . -name 'module*.py' | xargs -r sed -i '1,5s/0/1/'"
    return SCRIPT | {
        "implement": [[call("bash", command=edit)], {"summary": "Fix it", "changed_files": changed(size)}],
        "fix": [[call("bash", command="echo again >>calc.txt")], {"summary": "Answer", "changed_files": ["calc.txt"]}],
        "feature": SCRIPT["bug"],
        "compose": [{"flow": "bugfix"}],
        "default": [{"summary": "So it is", "changed_files": []}],
    }


@contextmanager
def in_script(repo: Path) -> Iterator[Callable[[str], object]]:
    names: dict[str, object] = {}
    with chdir(repo):
        yield lambda code: exec(code, names)


def shell(repo: Path, issue: int, line: str) -> None:
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", f"issue={issue}; {line}"],
        cwd=repo,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert not done.returncode, f"{line}\n{done.stdout}{done.stderr}"


def timings(repo: Path, size: Size, hub: FakeGitHub) -> Iterator[dict[str, float]]:
    def discussed(number: int) -> int:
        for comment in range(size.comments):
            hub.add_comment(number, "maintainer", f"Comment {comment}")
        return number

    def timed(what: str, action: Callable[[], object]) -> float:
        if what == "review comments":
            discussed(max(hub.pulls))
        return seconds(action)

    for name, interface in ("script", in_script), ("cell", cells):
        with interface(repo) as execute:
            execute(f"name, issue = {name!r}, {discussed(hub.add_issue('It is broken', 'Mend it.'))}")
            yield {what: timed(what, partial(execute, code)) for what, code, _ in FEATURES if code}
    issue = discussed(hub.add_issue("It is broken", "Mend it."))
    yield {what: timed(what, partial(shell, repo, issue, line)) for what, _, line in FEATURES if line}


def main(sizes: list[str]) -> None:
    columns, path = [], f"{BIN}{os.pathsep}{os.environ['PATH']}"
    for size in map(SIZES.__getitem__, sizes):
        with (
            TemporaryDirectory() as scratch,
            ScriptedModel(**script(size)) as model,
            FakeGitHub(page_size=100) as hub,
            redirect_stderr(StringIO()),
        ):
            os.environ.clear()
            os.environ.update({"HOME": scratch, "PATH": path, **model.env, **hub.env})
            columns += timings(make_project(Path(scratch), size), size, hub)
    print(" " * 24 + "".join(f"{f'{size} {way}':>15}" for size in sizes for way in ("script", "cell", "command")))
    for what, *_ in FEATURES[1:]:
        print(f"{what:24}" + "".join(f"{column[what]:15.2f}" if what in column else " " * 15 for column in columns))
    print(f"Load: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SIZES))
