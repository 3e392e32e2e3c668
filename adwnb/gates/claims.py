"""Gates that hold what an agent says against what is so."""

import posixpath

from adwnb.schema.envelopes import Change, Envelope, Review
from adwnb.schema.gates import Gate, GateReport, RunView
from adwnb.schema.text import clip


def diff_matches_claims(envelope: Change, run: RunView) -> GateReport:
    """`changed_files` is what git says changed. A moved file needs only its new name."""
    report, changed = GateReport(), set(run.changed_files)
    claimed = {posixpath.normpath(name.strip()).removeprefix(f"{run.worktree}/") for name in envelope.changed_files}
    if changed - claimed:
        claimed |= {old for old, new in run.renamed_files.items() if new in claimed}
    if claimed - changed:
        # An agent that goes on in one conversation may list all that it has changed in it.
        claimed -= set(run.earlier_files) - changed
    for path in sorted(changed | claimed):
        if path not in changed:
            report.check(path, False, "is in changed_files, but git shows no change to it")
        elif path not in claimed:
            report.check(path, False, "changed, but is not in changed_files: list it, or undo the change")
        else:
            report.check(path, True)
    return report


def changes_something(envelope: Envelope, run: RunView) -> GateReport:
    """The agent changed a file, unless a person has just done the work by hand."""
    changed = bool(run.changed_files) or run.follows_hand_edit
    return GateReport().check("worktree", changed, "" if changed else "no file has changed, so the task is not done")


def verdict_consistent(envelope: Review, run: RunView) -> GateReport:
    """A review does not approve despite a blocking finding, nor refuse without a finding."""
    fault = ""
    if envelope.approved and envelope.blocking:
        fault = "is true, yet there is a blocking finding"
    elif not envelope.approved and not envelope.blocking:
        fault = "is false, yet no finding is blocking: say what must change, or approve"
    return GateReport().check("approved", not fault, fault)


def tests_pass(command: str) -> Gate:
    """A gate that runs `command` on the agent's work, and sends its output back if it fails."""

    def tests_pass(envelope: Envelope, run: RunView) -> GateReport:
        result = run.run_check(command)
        note = result.headline if result.passed else f"{result.headline}\n{clip(result.commands[0].output, 4000)}"
        return GateReport().check(command, result.passed, note)

    return tests_pass


tests_pass.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it from a module that imports it
