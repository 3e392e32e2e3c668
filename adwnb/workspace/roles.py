"""Which files are tests, which are the settings that tests run under, and which are the code under test."""

import configparser
import json
import posixpath
import re
import sys
import tomllib
from collections.abc import Callable, Collection, Iterator
from typing import Any

from pathspec import GitIgnoreSpec

_TESTS = GitIgnoreSpec.from_lines(
    """test/ tests/ /testing/ __tests__/ /spec/ /e2e/ testdata/ /fixtures/ __snapshots__/ __mocks__/ __fixtures__/
    test_*.py *_test.py *_tests.py tests.py test.py *.test.* *.spec.* *_test.go *_test.rb *_spec.rb *.snap
    test.js test.mjs test.cjs test.ts test-*.js test-*.mjs *-test.js *_test.js *_test.mjs
    test_data/ test-data/ golden/ goldens/ *.golden *.expected *.ambr testutil* testhelper* testlib* testsupport*
    """.split()  # noqa: SIM905
)
_EXPECTATIONS = re.compile(r"(^|[/_.-])(expected|golden|snapshots?|fixtures?|(test)?cases)[/_.-]")
_SOURCE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java", ".c", ".cpp", ".sh")
# Whatever a runner or an interpreter reads, or executes, without being asked to.
_SETTINGS = GitIgnoreSpec.from_lines(
    """conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc
    sitecustomize* usercustomize* /*.pth /src/*.pth *.dist-info/ *.egg-info/ *.egg/ *.pyc pyvenv.cfg /.venv /venv
    .python-version .gitattributes ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json .flake8 .pylintrc
    .pre-commit-config.yaml .npmrc .yarnrc* node_modules node.config.json jest.config.* jest.setup.* setupTests.*
    vitest.config.* vitest.setup.* vitest.workspace.* vite.config.* .mocharc* ava.config.* .taprc .babelrc*
    babel.config.* playwright.config.* .eslintrc* .eslintignore eslint.config.* .cargo/ rust-toolchain* go.work
    """.split()  # noqa: SIM905
)
_MAKEFILES = {"Makefile", "makefile", "GNUmakefile", "justfile"}
# Python's own `copy` and `pickle` try to import `org`, and pytest imports an `__init__` at the project's root.
_ALWAYS_IMPORTED = {"org", "__init__", "pytest", "_pytest", "pluggy", "py", "iniconfig", "packaging"}
_EXECUTED = re.compile(
    r"(?:\b(?:python[\d.]*|bash|sh|node|tsx|ruby|perl|source) +(?:-(?!m\b)\S+ +)*|(?:^|[;&|(\t])\s*@?)"
    r"(?=([\w./-]+))",
    re.MULTILINE,
)
_ABOUT_CHECKS = re.compile("test|check|lint|spec|verify", re.IGNORECASE)
_LINTER = re.compile(
    r"\b(ruff|mypy|pyright|flake8|pylint|black|isort|eslint|prettier|tsc|pre-commit|clippy|vet|lint)\b"
)


def is_test(path: str) -> bool:
    return _TESTS.match_file(path) or (not is_source(path) and bool(_EXPECTATIONS.search(path)))


def is_source(path: str) -> bool:
    return path.endswith(_SOURCE)


def only_asserts(source: str) -> bool:
    """Whether a Python module yields nothing but verdicts, which makes it the tests' helper wherever it lies."""
    asserts = re.search(r"^[ \t]+assert\b", source, re.MULTILINE)
    return bool(asserts) and not re.search(r"^\s*(return +\S|yield|class |print\()", source, re.MULTILINE)


def plugins_of(files: Collection[str], read: Callable[[str], str]) -> set[str]:
    """The project's modules that its pytest settings load as plugins."""
    settings = {"conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml"}
    text = "\n".join(read(path) for path in files if posixpath.basename(path) in settings)
    listed = " ".join(re.findall(r"pytest_plugins\b.*?=\s*([\[(][^\])]*|.*)", text))
    modules = re.findall(r"[\w.]+", listed) + re.findall(r"""[\s"'=]-p[\s"',]*([\w.]+)""", text)
    stems = [root + module.replace(".", "/") for module in modules for root in ("", "src/")]
    return {stem + ending for stem in stems for ending in (".py", "/__init__.py")}


def is_linter(command: str) -> bool:
    """Whether it only reads the code, so that old tests have nothing to tell it."""
    return bool(_LINTER.search(command)) and not re.search(r"[;&|\n]|test\b", command)


def is_setting(path: str, commands: list[str]) -> bool:
    uses_make = any(re.search(r"\b(make|just)\b", command) for command in commands)
    return _SETTINGS.match_file(path) or (
        uses_make and (posixpath.basename(path) in _MAKEFILES or path.endswith(".mk"))
    )


def top_module(path: str) -> str | None:
    """The top-level module that this file is imported as, before any library, since its folder is first on the path."""
    top, _, rest = path.removeprefix("src/").partition("/")
    name = top.partition(".")[0]
    importable = rest == "__init__.py" or (name == "org" and bool(rest)) or (not rest and top.endswith((".py", ".so")))
    return name if importable else None


def is_library(module: str, installed: Collection[str]) -> bool:
    return module in sys.stdlib_module_names or module in _ALWAYS_IMPORTED or module in installed


def scripts_of(commands: list[str], files: Collection[str], read: Callable[[str], str]) -> set[str]:
    """The project's files that the commands execute: directly, or through npm, make or another script."""
    texts = [*commands]
    if any(re.search(r"\b(npm|pnpm|yarn)\b", command) for command in commands):
        scripts = _parsed(json.loads, read("package.json")).get("scripts", {})
        texts += [str(script) for name, script in scripts.items() if _ABOUT_CHECKS.search(name)]
    direct = {path for text in texts for path in _executed(text) if path in files}
    # These also start the application, so there only the name tells a check from the code under test.
    inner = [path for path in files if path in _MAKEFILES and is_setting(path, commands)]
    inner += [path for path in direct if not path.endswith((".py", ".js"))]
    return direct | {
        path for outer in inner for path in _executed(read(outer)) if path in files and _ABOUT_CHECKS.search(path)
    }


def _executed(text: str) -> Iterator[str]:
    yield from map(posixpath.normpath, _EXECUTED.findall(text))
    for module in re.findall(r"\s-[mp]\s*([\w.]+)", text):
        if _ABOUT_CHECKS.search(module):
            yield module.replace(".", "/") + ".py"


def settings_within(path: str) -> Callable[[str], object] | None:
    """For a file that holds other things too: what picks the checks' settings out of its text."""
    return {
        "pyproject.toml": _of_pyproject,
        "setup.cfg": _of_setup_cfg,
        "package.json": _of_package,
        "Cargo.toml": _of_cargo,
    }.get(posixpath.basename(path))


def _of_pyproject(text: str) -> object:
    values = _parsed(tomllib.loads, text)
    packaging = {"poetry", "setuptools", "setuptools_scm", "flit", "uv"}
    return {name: table for name, table in values.get("tool", {}).items() if name not in packaging}


def _of_setup_cfg(text: str) -> object:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return text
    return {name: dict(parser[name]) for name in parser.sections() if not name.startswith(("metadata", "options"))}


def _of_package(text: str) -> object:
    about_the_package = {"name", "version", "description", "main", "exports", "bin", "files", "type", "dependencies"}
    return {key: value for key, value in _parsed(json.loads, text).items() if key not in about_the_package}


def _of_cargo(text: str) -> object:
    values = _parsed(tomllib.loads, text)
    package = {key: value for key, value in values.pop("package", {}).items() if key.startswith(("auto", "build"))}
    return package, {key: value for key, value in values.items() if not key.endswith("dependencies")}


def _parsed(parse: Callable[[str], Any], text: str) -> dict[str, Any]:
    """A broken file differs from every sound one."""
    try:
        return dict(parse(text)) if text else {}
    except (ValueError, TypeError):
        return {"tool": {"broken": text}}
