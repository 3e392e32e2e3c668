"""Finding a project's checks when its configuration names none."""

import json
import re
from collections.abc import Callable

_PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_NPM_PLACEHOLDER = "no test specified"


def detect_checks(files: list[str], read: Callable[[str], bytes]) -> list[str]:
    """The test commands of a tree with these `files`."""
    found = {
        "python -m pytest": _is_python(files),
        "npm test": "package.json" in files and _has_npm_test(read("package.json")),
        "cargo test": "Cargo.toml" in files,
        "go test ./...": "go.mod" in files,
    }
    return [command for command, applies in found.items() if applies]


def _is_python(files: list[str]) -> bool:
    has_tests = "pytest.ini" in files or any(_PYTHON_TEST.search(path) for path in files)
    # A Rust or Go project may well have a stray test script.
    other = {"Cargo.toml", "go.mod"} & set(files) and not {"pyproject.toml", "setup.py", "pytest.ini"} & set(files)
    return has_tests and not other


def _has_npm_test(package: bytes) -> bool:
    try:
        script = json.loads(package)["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return False
    return bool(script) and _NPM_PLACEHOLDER not in script
