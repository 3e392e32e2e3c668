"""Finding each of the base commit's tests among those that hold now."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from adwnb.checks.execution import Execution


def function_of(test_id: str) -> str:
    """Without its parameters, which may be random or come from the code."""
    return re.sub(r"\[.*\]$", "", test_id, flags=re.DOTALL)


def name_of(test_id: str) -> str:
    return function_of(test_id).rpartition("::")[2]


def absent(
    base: Execution, holding: set[str], files: Collection[str], renamed: Mapping[str, str] | None = None
) -> list[str]:
    """The tests that ran on the base commit, and that have no case in `holding` for each that they had.

    With `renamed` (old name to new, for those that have one), a test may also have moved to another file or class.
    """
    unloaded = {test_id for test_id in base.ids("failed") if name_of(test_id) in files}
    before = Counter(map(function_of, base.ids("passed", "failed") - unloaded))
    now = Counter(map(function_of, holding))
    spare = Counter(map(name_of, (now - before).elements()))
    missing = []
    for function, count in sorted((before - now).items()):
        name = (renamed or {}).get(name_of(function), name_of(function))
        if renamed is not None and spare[name] >= count:
            spare[name] -= count
        else:
            missing.append(function)
    # The tests of a file that failed to load are not known by name; there must be some now.
    may_be_anywhere = bool(spare.total()) and (renamed is not None or not base.can_select)
    return missing + [file for file in sorted(unloaded) if not (may_be_anywhere or _has_tests_in(file, holding))]


def _has_tests_in(file: str, holding: set[str]) -> bool:
    return any(test_id == file or test_id.startswith(f"{file}::") for test_id in holding)
