"""One bug, in projects with different layouts and test runners."""

import json

from tests.project import BUGGY, FILES, FIXED, TESTS

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest"
T = "tests/test_calc.py"
FIX = {"calc.py": FIXED}
TOUCH = {"calc.py": BUGGY + "# Looked at.\n"}
BREAK = {"calc.py": FIXED.replace("a * 2", "a * 3")}
ADD = "def test_add():\n    assert add(2, 3) == 5\n"
DOUBLE = "def test_double():\n    assert double(4) == 8\n"
HEAD = "from calc import add, double\n\n\n"
MORE = "\n\ndef test_more():\n    assert add(1, 1) == 2\n"


def checked_by(*commands, more=""):
    return {"adwnb.toml": f"{more}\nlimits.fix_rounds = 2\nchecks.default = {json.dumps(commands)}\n"}


def package(test, **more):
    return {"package.json": json.dumps({"name": "calc", "version": "1.0.0", "scripts": {"test": test}} | more)}


PY = FILES | checked_by(PYTEST)
GREEN = PY | {T: HEAD + DOUBLE}
SRC = {"src/calc/__init__.py": BUGGY, T: TESTS} | checked_by(PYTEST)
CASES = "import pytest\n" + HEAD + "@pytest.mark.parametrize('a, b, c', [(1, 0, 1), (2, 3, 5)])\n"
CASES += "def test_add(a, b, c):\n    assert add(a, b) == c\n"
PYPROJECT = '[project]\nname = "calc"\nversion = "1.0"\ndependencies = []\n\n[tool.pytest.ini_options]\n'
DOCTESTED = BUGGY.replace("b):\n", 'b):\n    """\n    >>> add(2, 3)\n    5\n    """\n')
DOCTEST = {"calc.py": DOCTESTED, T: HEAD + DOUBLE} | checked_by(f"{PYTEST} --doctest-modules")
SQUARES = "from powers import cube, square\n\n\ndef test_square():\n    assert square(3) == 9\n"
UNWRITTEN = GREEN | {"tests/test_powers.py": SQUARES + "\n\ndef test_cube():\n    assert cube(2) == 8\n"}
POWERS = "def square(a):\n    return a * a\n\n\ndef cube(a):\n    return a**3\n"
MAKE = FILES | {"Makefile": f"test:\n\t{PYTEST}\n"} | checked_by("make test")

UNIT_TESTS = (
    "import unittest\n" + HEAD + "class Calc(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n\n"
    "    def test_double(self):\n        self.assertEqual(double(4), 8)\n"
)
UNIT = {"calc.py": BUGGY, "test_calc.py": UNIT_TESTS} | checked_by("python -m unittest")
CHECK = HEAD + "assert double(4) == 8\nassert add(2, 3) == 5\n"
SCRIPT = {"calc.py": BUGGY, "check.py": CHECK} | checked_by("python check.py")
CHECK_SH = "set -e\npython -c 'import calc; assert calc.add(2, 3) == 5'\n"
SHELL = {"calc.py": BUGGY, "check.sh": CHECK_SH} | checked_by("sh check.sh")
REPORTER = """import os, sys
from calc import add, double
results = {"add": add(2, 3) == 5, "double": double(4) == 8}
cases = [f'<testcase classname="calc" name="{n}">{"" if ok else "<failure/>"}</testcase>' for n, ok in results.items()]
open(os.environ["ADWNB_JUNIT"], "w").write(f"<testsuite>{''.join(cases)}</testsuite>")
sys.exit(not all(results.values()))
"""
JUNIT = {"calc.py": BUGGY, "run.py": REPORTER} | checked_by("python run.py")
OWN_FILE = JUNIT | {"run.py": REPORTER.replace('os.environ["ADWNB_JUNIT"]', '"report.xml"')}

JS = "exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n"
JS_FIX = {"calc.js": JS.replace("a - b", "a + b")}
JS_HEAD = "const assert = require('node:assert');\nconst { add, double } = require('../calc');\n"
JS_ADD = "test('adds', () => {\n  assert.strictEqual(add(2, 3), 5);\n});\n"
JS_DOUBLE = "test('doubles', () => {\n  assert.strictEqual(double(4), 8);\n});\n"
JS_TESTS = "const { test } = require('node:test');\n" + JS_HEAD + JS_ADD + JS_DOUBLE
J = "test/calc.test.js"
NODE = {"calc.js": JS, J: JS_TESTS} | package("node --test")
JS_CHECK = JS_HEAD + "assert.strictEqual(double(4), 8);\nassert.strictEqual(add(2, 3), 5);\n"
PLAIN_NODE = {"calc.js": JS, J: JS_CHECK} | package(f"node {J}")

RS_ADD = "    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5);\n    }\n"
RS = (
    "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n"
    "    #[test]\n    fn keeps() {\n        assert_eq!(add(2, 0), 2);\n    }\n" + RS_ADD + "}\n"
)
RS_FIXED = RS.replace("a - b", "a + b")
MANIFEST = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'
CARGO = {"Cargo.toml": MANIFEST, "src/lib.rs": RS, ".gitignore": "target\nCargo.lock\n"}
