"""The closing count that a runner prints, for commands that leave no JUnit report."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    passed: int
    failed: int

    @property
    def ran(self) -> int:
        return self.passed + self.failed


_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE)
_COUNTS = {
    "node and tap": (r"^[#\u2139] pass +(\d+)$", r"^[#\u2139] fail +(\d+)$"),
    "cargo": (r"^test result: \w+\. (\d+) passed", r"^test result: .* (\d+) failed"),
    "jest and vitest": (r"^ *Tests:? .*?(\d+) passed", r"^ *Tests:? .*?(\d+) failed"),
    "mocha": (r"^ +(\d+) passing", r"^ +(\d+) failing"),
}


def read_summary(output: str) -> Summary | None:
    text = _COLOUR.sub("", output)
    if runs := _UNITTEST.findall(text):
        endings = " ".join(ending for _, ending in runs)
        failed = _total(r"(?<!expected )(?:failures|errors)=(\d+)", endings)
        not_run = _total(r"(?:skipped|expected failures)=(\d+)", endings)
        return Summary(max(sum(int(ran) for ran, _ in runs) - failed - not_run, 0), failed)
    for passed, failed_pattern in _COUNTS.values():
        if re.search(f"{passed}|{failed_pattern}", text, re.MULTILINE):
            return Summary(_total(passed, text), _total(failed_pattern, text))
    if "[no test files]" in text and not re.search(r"^(ok|FAIL)\b", text, re.MULTILINE):  # go
        return Summary(0, 0)
    return None


def _total(pattern: str, text: str) -> int:
    return sum(map(int, re.findall(pattern, text, re.MULTILINE)))
