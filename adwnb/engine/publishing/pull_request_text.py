"""What a pull request says. It is made from the journal, and no model is asked."""

from adwnb.engine.session import Session
from adwnb.github.markdown import as_text, fenced, unlinked
from adwnb.journal.record import Record
from adwnb.schema.checks import Waiver
from adwnb.schema.envelopes import Change, Review
from adwnb.schema.results import Evidence
from adwnb.schema.text import one_line, title
from adwnb.schema.wording import money, short

_MOST_ITEMS = 30
_LONGEST_ITEM = 600


def title_of(record: Record) -> str:
    start = record.start
    return start.issue.title if start.issue else unlinked(title(start.task))


def commit_line(commit: str) -> str:
    return f"Checked at commit {commit}."


def body_of(session: Session, proof: list[Evidence]) -> str:
    """What must survive a cut to GitHub's limit comes first."""
    record, start = session.record, session.record.start
    review, tree = record.latest(Review), record.commit_trees[record.commit]
    files = [f"{kind} {path}" for path, kind in session.repository.changes(start.base_tree, tree).items()]
    sections = {
        "What changed": _bullets(_summaries(record)),
        "Evidence": _bullets([f"{' '.join(filter(None, [item.kind, item.subject]))}: {item.note}" for item in proof]),
        "Waived": _bullets(_waived(record, tree)),
        "Open findings": _bullets([str(finding) for finding in review.findings] if review else []),
        "Files": fenced("\n".join(_first(files, 200))),
    }
    run = as_text(f"Made by adwnb in run {session.run_id}. Cost: {money(record.cost_usd)}.")
    parts = [f"Closes #{start.issue_number}"] if start.issue else []
    parts.append(f"{run} {commit_line(record.commit)}")
    return "\n\n".join([*parts, *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)])


def _summaries(record: Record) -> list[str]:
    """Those since the tree was last set anew, by the ladder or an adoption."""
    summaries: list[str] = []
    for step in (step for step in record.live if step.wrote and step.end):
        change = record.latest(Change, [step])
        if "once-reset" in step.memory:
            summaries.clear()
        if change or step.is_hand_edit:
            summaries.append(change.summary if change else "Edits by hand.")
    return list(dict.fromkeys(summaries))


def _waived(record: Record, tree: str) -> list[str]:
    waivers = [waiver for step in record.live if (waiver := record.latest(Waiver, [step])) and waiver.passed]
    lines = [
        f"{objection} ({waiver.decision}{'' if waiver.tree == tree else f', on the earlier tree {short(waiver.tree)}'})"
        for waiver in reversed(waivers)
        for objection in waiver.objections
    ]
    if record.sandbox and record.sandbox.waiver:
        lines.insert(0, f"Commands ran without a sandbox ({record.sandbox.waiver})")
    return lines


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {as_text(one_line(item, _LONGEST_ITEM))}" for item in _first(items, _MOST_ITEMS))


def _first(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [*items[:most], f"And {len(items) - most:,} more."]
