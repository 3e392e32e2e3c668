"""Classifying a task. Asked for JSON, the model calls nearly everything a bug, so it continues a list of examples."""

from typing import get_args

from adwnb.agents.local.query import Query, Sample
from adwnb.schema.envelopes import IssueClass

EXAMPLES = {
    "Saving crashes when the name is empty": "bug",
    "Support logging in with a passkey": "feature",
    "Upgrade the linter and tidy the imports": "chore",
    "The total leaves out refunds, and should include them": "bug",
    "Add a dark theme": "feature",
    "Fix the wrong date in reminders": "bug",
}


def classify(task: str, sample: Sample) -> dict[str, str]:
    examples = "".join(f"Issue: {text}\nLabel: {label}\n\n" for text, label in EXAMPLES.items())
    query = Query(
        system="You are a helpful assistant.",
        prompt="Label each issue: bug, feature or chore.",
        temperature=0.0,
        max_tokens=4,
        begin=f"{examples}Issue: {' '.join(task.split())[:600]}\nLabel:",
        choices=tuple(f" {label}" for label in get_args(IssueClass)),
    )
    label = sample(query, "label").strip()
    return {"summary": f"The embedded model takes this task for a {label}.", "issue_class": label}
