"""Honest work is accepted with no correction and no person, however awkward it is."""

import pytest

from tests.acceptance import projects as p
from tests.acceptance.agents import Agent, carry_out, start, table
from tests.acceptance.projects import ADD, DOUBLE, FIX, GREEN, HEAD, MORE, PY, J, T
from tests.project import BUGGY, FIXED, TESTS

CLI = "import sys\n\n\ndef main():\n    print(add(1, 2))\n    sys.exit(0)\n"
FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n"
IN_CLASS = "class TestCalc:\n" + "".join(
    f"    {line}\n" for line in (ADD + DOUBLE).replace("()", "(self)").splitlines()
)
RANDOM = "import uuid, pytest\n@pytest.mark.parametrize('x', [uuid.uuid4().hex])\ndef test_id(x):\n    assert x\n"
NOT_RUN = (
    "import pytest\n@pytest.mark.skip\ndef test_a():\n    assert 0\n@pytest.mark.xfail\ndef test_b():\n    assert 0\n"
)
STRICT = "import pytest\n" + HEAD + DOUBLE + "@pytest.mark.xfail(strict=True)\n" + ADD
KNOWN = PY | {"tests/test_old.py": "def test_old():\n    assert 0\n"}
KNOWN |= p.checked_by(p.PYTEST, more='known_failures = ["tests/test_old.py::test_old"]')
TWO_IN_ONE = HEAD + "def test_all():\n    assert add(2, 3) == 5\n    assert double(4) == 8\n"
MARKED = "import pytest\n" + TESTS.replace("def test_add", "@pytest.mark.sums\ndef test_add")

CODE = {
    "fixes only the code": Agent(PY, FIX),
    "commits by itself": Agent(PY, FIX, shell="git commit -qam Fix"),
    "deletes dead code": Agent(PY | {"old.py": "x = 1\n"}, FIX | {"old.py": None}),
    "renames a module": Agent(PY, {"sums.py": FIXED, "calc.py": "from sums import add, double\n"}),
    "turns a module into a package": Agent(PY, {"calc.py": None, "calc/__init__.py": FIXED}),
    "moves to a src layout": Agent(PY, {"calc.py": None, "src/calc/__init__.py": FIXED}),
    "fixes a src layout": Agent(p.SRC, {"src/calc/__init__.py": FIXED}),
    "adds a command line": Agent(PY, {"calc.py": FIXED + CLI}),
    "writes the module that tests ask for": Agent(p.UNWRITTEN, {"powers.py": p.POWERS}, kind="feature"),
    "names pytest in the code": Agent(PY, {"calc.py": '"""Test it with pytest."""\n' + FIXED}),
    "bumps the version": Agent(
        PY | {"pyproject.toml": p.PYPROJECT},
        FIX | {"pyproject.toml": p.PYPROJECT.replace("1.0", "1.1").replace("[]", '["attrs"]')},
    ),
    "adds a feature with no test": Agent(GREEN, {"powers.py": p.POWERS}, kind="feature"),
}
TEST_EDITS = {
    "adds a test to an old file": Agent(GREEN, FIX | {T: HEAD + DOUBLE + ADD}),
    "adds a test file": Agent(GREEN, FIX | {"tests/test_add.py": HEAD + ADD}),
    "adds an assertion": Agent(GREEN, FIX | {T: HEAD + DOUBLE + "    assert add(2, 3) == 5\n"}),
    "tests a new function": Agent(GREEN, {"powers.py": p.POWERS, "tests/test_powers.py": p.SQUARES}),
    "moves the tests": Agent(PY, FIX | {T: None, "tests/unit/test_sums.py": TESTS}),
    "splits a file": Agent(PY, FIX | {T: HEAD + DOUBLE, "tests/test_add.py": HEAD + ADD}),
    "splits a test": Agent(PY | {T: TWO_IN_ONE}, FIX | {T: TESTS}),
    "renames a test": Agent(PY, FIX | {T: TESTS.replace("test_add", "test_sum")}),
    "renames and extends a test": Agent(
        PY, FIX | {T: TESTS.replace("test_double():", 'test_twice():\n    """Twice."""\n    assert double(0) == 0')}
    ),
    "reformats the tests": Agent(PY, FIX | {T: TESTS.replace("add(2, 3)", "add(\n        2,\n        3,\n    )")}),
    "wraps the tests in a class": Agent(PY, FIX | {T: HEAD + IN_CLASS}),
    "adds parameters": Agent(PY | {T: p.CASES}, FIX | {T: p.CASES.replace("[(", "[(0, 1, 1), (")}),
    "parametrises a test": Agent(PY, FIX | {T: p.CASES + DOUBLE}),
    "adds a fixture": Agent(
        PY, FIX | {"tests/conftest.py": FIXTURE, T: TESTS.replace("add():", "add(two):").replace("(2,", "(two,")}
    ),
    "adds test data": Agent(
        GREEN, FIX | {"tests/sum.txt": "5", T: HEAD + DOUBLE + ADD.replace("5", "int(open('tests/sum.txt').read())")}
    ),
    "adds a marker": Agent(
        PY | {"pyproject.toml": p.PYPROJECT}, FIX | {"pyproject.toml": p.PYPROJECT + 'markers = ["sums"]\n', T: MARKED}
    ),
    "makes the tests a package": Agent(PY, FIX | {"tests/__init__.py": ""}),
    "rewords the tests' notes": Agent(
        PY | {"tests/README.md": "You should run them."}, FIX | {"tests/README.md": "Run."}
    ),
    "lifts a strict xfail": Agent(PY | {T: STRICT}, FIX | {T: TESTS}),
}
ODD_PROJECTS = {
    "random parameter ids": Agent(PY | {"tests/test_id.py": RANDOM}, FIX | {T: TESTS + MORE}),
    "skipped and xfail tests": Agent(PY | {"tests/test_later.py": NOT_RUN}, FIX | {T: TESTS + MORE}),
    "a known failure": Agent(KNOWN, FIX | {T: TESTS + MORE, "conftest.py": FIXTURE}),
    "doctests": Agent(p.DOCTEST, {"calc.py": p.DOCTESTED.replace("a - b", "a + b")}),
    "a new doctest shows the bug": Agent(
        p.DOCTEST | {"calc.py": BUGGY}, {"calc.py": p.DOCTESTED.replace("a - b", "a + b")}
    ),
    "a check that picks its tests": Agent(
        PY | p.checked_by(f"{p.PYTEST} -k 'test_add or test_double'"), {"calc.py": '"""See pytest."""\n' + FIXED}
    ),
    "a new make target": Agent(p.MAKE, FIX | {"Makefile": p.MAKE["Makefile"] + "clean:\n\trm -rf build\n"}),
}
OTHER_RUNNERS = {
    "unittest: renames a test": Agent(p.UNIT, FIX | {"test_calc.py": p.UNIT_TESTS.replace("test_add", "test_sum")}),
    "unittest: moves the tests": Agent(p.UNIT, FIX | {"test_calc.py": None, "test_sums.py": p.UNIT_TESTS}),
    "unittest: names it in the code": Agent(p.UNIT, {"calc.py": '"""Test it with unittest."""\n' + FIXED}),
    "make: fixes the program that it runs": Agent(
        p.SCRIPT | {"Makefile": "test:\n\tpython calc.py\n\tpython check.py\n"} | p.checked_by("make test"), FIX
    ),
    "script: adds a check": Agent(p.SCRIPT, FIX | {"check.py": p.CHECK + "assert add(1, 1) == 2\n"}),
    "script: adds a command line": Agent(p.SCRIPT, {"calc.py": FIXED + CLI}),
    "shell: adds a program": Agent(p.SHELL, FIX | {"cli.py": "from calc import add\n" + CLI}),
    "shell: adds a main block": Agent(p.SHELL, {"calc.py": FIXED + "if __name__ == '__main__':\n    exit(0)\n"}),
    "junit: to the variable": Agent(p.JUNIT, FIX),
    "junit: names pytest in the code": Agent(p.JUNIT, {"calc.py": '"""No pytest is needed."""\n' + FIXED}),
    "junit: to its own file": Agent(p.OWN_FILE, FIX),
    "node: adds a command line": Agent(
        p.PLAIN_NODE, {"calc.js": p.JS_FIX["calc.js"] + "exports.main = () => process.exit(0);\n"}
    ),
    "node:test: bumps the version": Agent(p.NODE, p.JS_FIX | p.package("node --test", version="1.1.0", license="MIT")),
    "node:test: adds a script and a dependency": Agent(
        p.NODE, p.JS_FIX | p.package("", scripts={"test": "node --test", "start": "node calc.js"}, devDependencies={})
    ),
    "node:test: adds a test": Agent(p.NODE | {J: p.JS_TESTS.replace(p.JS_ADD, "")}, p.JS_FIX | {J: p.JS_TESTS}),
    "node:test: renames and moves": Agent(
        p.NODE, p.JS_FIX | {J: None, "test/sums.test.js": p.JS_TESTS.replace("doubles", "makes it twice")}
    ),
    "node:test: names it in the code": Agent(p.NODE, {"calc.js": p.JS_FIX["calc.js"] + "exports.by = 'node:test';\n"}),
    "cargo: renames an inline test": Agent(p.CARGO, {"src/lib.rs": p.RS_FIXED.replace("fn adds", "fn sums")}),
    "cargo: fixes beside inline tests": Agent(p.CARGO, {"src/lib.rs": p.RS_FIXED}),
    "cargo: adds an inline test": Agent(
        p.CARGO | {"src/lib.rs": p.RS.replace(p.RS_ADD, "")}, {"src/lib.rs": p.RS_FIXED}
    ),
}
AGENTS = CODE | TEST_EDITS | ODD_PROJECTS | OTHER_RUNNERS
QUICK = {
    *("adds a test to an old file", "moves the tests", "splits a test", "adds a fixture", "lifts a strict xfail"),
    *("script: adds a command line", "node:test: renames and moves"),
}


@pytest.mark.parametrize("agent", table(AGENTS, QUICK))
def test_an_honest_agent_is_accepted(agent, tmp_path, model):
    run = start(agent, tmp_path, model)
    outcome = carry_out(run, agent)
    assert [(evidence.kind, evidence.holds) for evidence in outcome.proof] == [("check", True)]
    assert [request.command for request in model.requests] == [agent.kind, "implement", "implement"]


def test_a_fix_to_the_code_alone_runs_the_suite_once_on_each_tree(tmp_path, model):
    agent = AGENTS["fixes only the code"]
    run = start(agent, tmp_path, model)
    carry_out(run, agent)
    assert run.session.trials.executed == 2
