"""Repair by search: the model proposes, the tests decide, and whatever does not help is rolled back."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, takewhile
from typing import Any

from pathspec import GitIgnoreSpec

from adwnb.agents.backend import Turn
from adwnb.agents.local.constants import Constant, constants
from adwnb.agents.local.edits import edits, meaning, special_cases
from adwnb.agents.local.functions import Body, Function
from adwnb.agents.local.imports import with_imports
from adwnb.agents.local.proposals import MAX_SUSPECTS, Proposal, proposals
from adwnb.agents.local.query import Query, Sample
from adwnb.agents.local.screen import passing_edits, preferred
from adwnb.agents.local.suspects import Lead, find_lead
from adwnb.schema.checks import CheckResult, TestResult
from adwnb.schema.wording import listing, plural

MAX_SECONDS = 180
MAX_SAMPLES = 150
MAX_LEADS = 3
MAX_QUICK_TESTS = 20


def beyond(reason: str) -> dict[str, Any]:
    """The envelope of a task that the model cannot do."""
    summary = (
        f"This task is beyond the embedded model: {reason}. It only repairs small Python functions that a failing "
        "test points at. For anything more, set OPENAI_API_KEY or OPENAI_BASE_URL to use a larger model."
    )
    return {"status": "fail", "summary": summary}


def find_leads(turn: Turn, failures: list[TestResult]) -> list[Lead]:
    """One lead for each function that comes first for some failure, among the first few failures."""
    files, protected = turn.host.files(), GitIgnoreSpec.from_lines(turn.config.protected).match_file
    leads: dict[str, Lead] = {}
    for failure in failures[:MAX_QUICK_TESTS]:
        lead = find_lead(failure, failures, turn.task, turn.worktree, files, protected)
        if lead.suspects and len(leads) < MAX_LEADS:
            leads.setdefault(f"{lead.suspects[0].module.path}:{lead.suspects[0]}", lead)
    return list(leads.values())


def to_fix(turn: Turn, check: CheckResult) -> list[TestResult]:
    return [test for test in check.failures if test.label != "flaky" and test.id not in turn.config.known_failures]


@dataclass(frozen=True)
class Candidate:
    """A file as it would be with one function or constant changed."""

    changed: Function | Constant
    source: bytes
    by_model: bool

    def __str__(self) -> str:
        return f"{self.changed} in {self.changed.module.path}"


@dataclass
class Search:
    turn: Turn
    sample: Sample
    samples: int = 0
    kept: list[Candidate] = field(default_factory=list)
    deadline: float = 0.0

    def run(self) -> dict[str, Any]:
        """Search from where the call began, and give the envelope. Stored samples make the same way again."""
        self.turn.host.roll_back()
        first = check = self.turn.host.check()
        if not to_fix(self.turn, check):
            reason = "no test fails" if check.passed else f"the checks name no failing test ({check.headline})"
            return self._give_up(reason)
        while failures := to_fix(self.turn, check):
            if not (leads := find_leads(self.turn, failures)):
                return self._give_up(f"{failures[0].id} leads to no Python function that it could rewrite")
            if not (better := self._improve(leads, check)):
                return self._give_up(f"{failures[0].id} still fails after {plural(self.samples, 'attempt')}")
            check = better
        summary = f"Changed {self._names()}, which fixed {plural(len(to_fix(self.turn, first)), 'failing test')}."
        if found := [str(candidate.changed) for candidate in self.kept if not candidate.by_model]:
            summary += f" The edit of {listing(found)} was found by trying small ones, not written by the model."
        return {"summary": summary, "commit_message": f"Fix {self._names()}"}

    def _improve(self, leads: list[Lead], before: CheckResult) -> CheckResult | None:
        """Leave the first edit that helps in the worktree, and give its check."""
        candidates = chain(_missing_imports(leads), self._constants(leads[0]), self._functions(leads, before))
        return next(filter(None, (self._try(candidate, before) for candidate in candidates)), None)

    def _constants(self, lead: Lead) -> Iterator[Candidate]:
        """Before the functions, whose edits could make up for a wrong constant in the tested cases alone."""
        for constant in takewhile(lambda _: not self._spent(), constants(lead)):
            reply = self._ask(constant.query(lead, self.turn.task), f"{constant} in {constant.module.path}")
            if source := constant.spliced(reply):
                yield Candidate(constant, source, by_model=True)

    def _functions(self, leads: list[Lead], before: CheckResult) -> Iterator[Candidate]:
        tried: set[tuple[str, int, str | None]] = set()
        for turns in zip(*(proposals(lead, self.turn.task) for lead in leads), strict=False):
            for lead, proposal in zip(leads, turns, strict=True):
                if self._spent():
                    return
                function = proposal if isinstance(proposal, Function) else proposal.function
                for body in self._bodies(lead, proposal, before):
                    key = (function.module.path, function.node.lineno, meaning(body))
                    if key in tried or key[2] in (None, meaning(function.body)):
                        continue
                    tried.add(key)
                    if not special_cases(function, body, lead.test):
                        yield Candidate(function, with_imports(function, body), isinstance(proposal, Proposal))

    def _bodies(self, lead: Lead, proposal: Proposal | Function, before: CheckResult) -> Iterator[Body]:
        if isinstance(proposal, Proposal):
            return edits(proposal.function, proposal.body(self._ask(proposal.query, str(proposal))))
        turn = self.turn
        turn.host.show_tool("screen", f"small edits of {proposal} in {proposal.module.path}")
        bodies = passing_edits(turn.host, lead, proposal, [test.id for test in before.failures + before.excused])
        return preferred(bodies, lead, proposal, turn.task, self.sample)

    def _ask(self, query: Query, subject: str) -> str:
        self.samples += 1
        self.turn.host.show_tool("rewrite", f"{subject} (attempt {self.samples})")
        reply = self.sample(query, f"{self.samples}: {subject}")
        # The clock starts here, so that a download of the model is not counted.
        self.deadline = self.deadline or time.monotonic() + MAX_SECONDS
        return reply

    def _try(self, candidate: Candidate, before: CheckResult) -> CheckResult | None:
        started, module, after = time.monotonic(), candidate.changed.module, None
        try:
            (self.turn.worktree / module.path).write_bytes(candidate.source)
            after = self._better_than(before)
        finally:
            if after is None:
                (self.turn.worktree / module.path).write_bytes(module.source)
        self.turn.host.record_tool("try_edit", str(candidate), bool(after), time.monotonic() - started)
        self.kept += [candidate] if after else []
        return after

    def _better_than(self, before: CheckResult) -> CheckResult | None:
        """The full check, if a test that failed now passes and nothing else is worse."""
        host, failing = self.turn.host, [test.id for test in to_fix(self.turn, before)]
        # An edit may loop for ever, so it gets little more time than the code took before.
        seconds = 5 + 3 * sum(command.seconds for command in before.commands)
        if not host.check(only=failing[:MAX_QUICK_TESTS], seconds=seconds).tests_passed:
            return None
        after = host.check(seconds=seconds)
        fewer = {test.id for test in to_fix(self.turn, after)} < set(failing)
        return after if fewer and after.tests_passed > before.tests_passed else None

    def _spent(self) -> bool:
        late = bool(self.deadline) and time.monotonic() > self.deadline
        return late or self.samples >= min(MAX_SAMPLES, self.turn.config.limits.turns)

    def _names(self) -> str:
        return ", ".join(dict.fromkeys(map(str, self.kept)))

    def _give_up(self, reason: str) -> dict[str, Any]:
        return beyond(f"its change to {self._names()} helped, but {reason}" if self.kept else reason)


def _missing_imports(leads: list[Lead]) -> Iterator[Candidate]:
    for function in (function for lead in leads for function in lead.suspects[:MAX_SUSPECTS]):
        if (source := with_imports(function, function.body)) != function.module.source:
            yield Candidate(function, source, by_model=False)
