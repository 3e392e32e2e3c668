"""Telling a machine that cannot run the checks from code that fails them."""

import re

from adwnb.checks.execution import Execution
from adwnb.schema.text import title
from adwnb.workspace import roles
from adwnb.workspace.repository import Repository

_DEPENDENCY_LISTS = re.compile(r"(pyproject\.toml|setup\.(py|cfg)|Pipfile|package\.json|requirements[^/]*(/.*)?\.txt)")
_NO_MODULE = re.compile(r"No module named '?(\w+)'?$|Cannot find (?:module|package) '([@\w][^']*)'", re.MULTILINE)
_MISUSED = re.compile(
    r"^.*(error: unrecognized arguments|No rule to make target|Missing script|rustup could not|: not found$).*",
    re.MULTILINE,
)


def environment_fault(execution: Execution, repository: Repository, tree: str, task: str) -> str | None:
    """What to tell the user, if the command could run no test for a reason that no change to the code would mend."""
    output, summary = execution.output, execution.summary
    if output.ok or output.timed_out or execution.ids("passed") or (summary and summary.passed):
        return None
    text = "\n".join([output.output, *(test.details for test in execution.with_outcome("failed"))])
    cannot = f"The check `{output.command}` cannot run on the base commit"
    if execution.hint:
        return f"{cannot}. {execution.hint}"
    for module in {python or node for python, node in _NO_MODULE.findall(text)}:
        if module not in task and _is_dependency(module, output.command, text, repository, tree):
            return f"{cannot}: {module} is not installed. Install the project's dependencies, or add a `setup` command."
    if (misuse := _MISUSED.search(output.output)) or output.exit_code in (126, 127):
        cause = title(misuse[0] if misuse else output.output.strip().rpartition("\n")[2], 200)
        return f"{cannot}: {cause}. Install what it needs, or correct [checks] in adwnb.toml."
    return None


def _is_dependency(module: str, command: str, output: str, repository: Repository, tree: str) -> bool:
    """A module that only tests ask for, and that nothing declares, is one that the task is to write."""
    files = repository.files(tree)
    word = re.compile(rf"(?<![\w-]){re.escape(module).replace('_', '[_-]')}(?![\w-])", re.IGNORECASE)
    if word.search(command) or any(
        word.search(repository.text(tree, p)) for p in files if _DEPENDENCY_LISTS.fullmatch(p)
    ):
        return True
    importers = re.findall(rf"^(\S+\.py):\d+: in .*\n\s+(?:import|from) {re.escape(module)}\b", output, re.MULTILINE)
    return any(not roles.is_test(path) or path.endswith("conftest.py") for path in importers)
