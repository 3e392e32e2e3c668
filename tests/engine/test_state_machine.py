"""A simulated notebook, held against a plain list of what has been done to the tree."""

import shutil
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import adwnb as adw
from adwnb.journal.journal import Journal
from tests.engine.cells import INTERRUPT, WORK, cell, cheap_repo, decide, files, journal, put, start
from tests.project import git

PLACES = st.integers(0, 5)


@dataclass
class Effect:
    """`author` is a cell, or None for a person. A `text` of None deletes the file."""

    author: str | None
    path: str
    text: str | None


class Notebook(RuleBasedStateMachine):
    """The cells that write come first, each named as its file. Then come a check, an approval and finish."""

    def __init__(self, repo, run_id, ids):
        super().__init__()
        self.repo, self.run_id = repo, run_id
        self.cells = {"a": "1", "b": "1"}
        self.ids = ids
        self.fresh = count(2)
        self.effects = []
        self.seen_steps = set()
        self.run_all("approve")

    def cell(self, name):
        return cell(name) if self.ids else nullcontext()

    def restart(self):
        self.run = start(self.repo, run_id=self.run_id)

    def pick(self, place):
        return list(self.cells)[place % len(self.cells)]

    def effect_of(self, name):
        return next((effect for effect in self.effects if effect.author == name), None)

    def execute(self, name, redo=False):
        text, earlier, due = self.cells[name], self.effect_of(name), []
        if redo or not earlier or earlier.text != text:
            kept = self.effects.index(earlier) if earlier else len(self.effects)
            above = list(self.cells)[: list(self.cells).index(name)]
            due = [*(other for other in above if self.effect_of(other) in self.effects[kept:]), name]
            self.effects[kept:] = [Effect(other, other, self.cells[other]) for other in due]
        WORK.clear()
        try:
            with self.cell(name):
                assert put(self.run, name, text, redo=redo) == text
        finally:
            assert due == WORK, "work is done when it is due, and only then"

    def conclude(self, choice):
        run = self.run
        with self.cell("check"):
            if not adw.check(run).passed:
                return
        with self.cell("approve"):
            try:
                adw.approve(run)
            except adw.Paused:
                decide(run, choice)
                if choice == "reject":
                    with pytest.raises(adw.Rejected):
                        adw.approve(run)
                    with pytest.raises(adw.Rejected):
                        run.finish()
                    with self.cell("approve"), pytest.raises(adw.Paused):
                        adw.approve(run, redo=True)
                    decide(run, "approve")
                adw.approve(run)
        with self.cell("finish"):
            run.finish()
        assert run.state.status == "accepted"

    @rule(choice=st.sampled_from(["approve", "reject"]))
    def run_all(self, choice="approve"):
        self.restart()
        for name in self.cells:
            self.execute(name)
        self.conclude(choice)
        assert (self.run.state.status == "accepted") == ("broken" not in files(self.run))

    @rule()
    def run_all_twice(self):
        self.run_all()
        before = journal(self.run)
        self.run_all()
        assert journal(self.run) == before

    @rule(place=PLACES, how=st.sampled_from(["as it is", "changed", "redo"]))
    def run_a_cell_again(self, place, how):
        name = self.pick(place)
        if how == "changed":
            self.cells[name] = str(next(self.fresh))
        if not self.ids or any(not self.effect_of(other) for other in self.cells):
            self.run_all()
        else:
            self.execute(name, redo=how == "redo")

    @rule(place=PLACES, interrupted=st.booleans())
    def insert(self, place, interrupted):
        name, cells = f"new{next(self.fresh)}", list(self.cells.items())
        cells.insert(place % (len(cells) + 1), (name, "1"))
        self.cells = dict(cells)
        if interrupted:
            INTERRUPT.add(name)
            with pytest.raises(KeyboardInterrupt):
                self.run_all()
        self.run_all()

    @precondition(lambda self: len(self.cells) > 1)
    @rule(place=PLACES)
    def delete(self, place):
        name = self.pick(place)
        self.run_all()
        del self.cells[name]
        with pytest.raises(adw.UsageError, match=f"{name} changed the tree"):
            self.run_all()
            self.run.finish()
        self.run.rewind(name)
        del self.effects[self.effects.index(self.effect_of(name)) :]
        self.run_all()

    @rule(path=st.sampled_from(["broken", "mine"]))
    def edit_by_hand(self, path):
        text = None if path in files(self.run) else "by hand"
        (self.run.worktree / path).write_text(text) if text else (self.run.worktree / path).unlink()
        self.effects.append(Effect(None, path, text))

    @rule()
    def reopen_and_check(self):
        with self.cell("check"):
            assert adw.check(adw.open(self.run_id, self.repo)).passed == ("broken" not in files(self.run))

    @invariant()
    def the_worktree_is_the_effect_of_the_live_steps(self):
        expected = {effect.path: effect.text for effect in self.effects}
        assert files(self.run) == {path: text for path, text in expected.items() if text}

    @invariant()
    def the_journal_replays_to_the_live_record(self):
        self.run.session.journal.refresh()
        assert facts(Journal(self.run.folder).record) == facts(self.run.session.record)

    @invariant()
    def superseded_work_is_kept(self):
        steps = self.run.session.record.steps
        assert self.seen_steps <= set(steps)
        self.seen_steps = set(steps)
        assert {step.end.commit for step in steps.values() if step.end} <= set(
            git(self.repo, "rev-list", "--all").split()
        )

    @invariant()
    def accepted_means_checked(self):
        if self.run.state.status == "accepted":
            record = self.run.session.record
            verdicts = [step.evidence for step in record.live if step.evidence and step.evidence.holds]
            assert {"check", "approval"} <= {verdict.kind for verdict in verdicts if verdict.tree == record.tree}
            assert "broken" not in git(self.repo, "ls-tree", "--name-only", record.start.branch_name)


def facts(record):
    steps = [(s.start, s.end, s.stop, s.cell, s.aside, s.superseded, s.wrote_at) for s in record.steps.values()]
    return steps, [step.id for step in record.order], record.tree, record.commit, record.standing[:2]


@pytest.mark.parametrize("ids", [True, False], ids=["jupyterlab", "script"])
def test_a_notebook_run_in_any_order(tmp_path, model, ids):
    template, numbers = cheap_repo(tmp_path / "calc"), count()

    def notebook():
        INTERRUPT.clear()
        return Notebook(shutil.copytree(template, tmp_path / f"calc{next(numbers)}"), "r1", ids)

    limits = settings(
        max_examples=10, stateful_step_count=14, phases=["generate"], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(notebook, settings=limits)
