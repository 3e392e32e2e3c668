"""Answers as HTML: one in a notebook, or all on a page that needs no other file."""

from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from adwnb.analysis.answer import Answer, worded
from adwnb.analysis.plots import data_uri
from adwnb.schema.text import printable

if TYPE_CHECKING:
    from adwnb.analysis.history import History


def answer_html(answer: Answer) -> str:
    return _templates().get_template("answer.html").render(answer=answer)


def report_html(history: "History") -> str:
    runs, totals = history.runs, history.cost_per_change("workflow").frame
    accepted, unpriced = totals["accepted"].sum(), totals["unpriced_calls"].sum()
    known = history.calls["cost_usd"].sum()
    spent = worded("cost_usd", None if unpriced and not known else known)
    figures = {
        "runs": worded("runs", totals["runs"].sum()),
        "accepted changes": worded("accepted", accepted),
        f"spent, without {unpriced:,} calls of unknown cost" if unpriced else "spent": spent,
        "per accepted change": worded("usd", known / accepted if accepted and not unpriced else None),
    }
    statuses = runs["status"][~runs["is_attempt"]].value_counts()
    page = _templates().get_template("report.html")
    return page.render(runs=runs, figures=figures, statuses=statuses[statuses > 0], answers=history.answers())


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader("adwnb.analysis"), autoescape=True, undefined=StrictUndefined)
    templates.globals |= {"worded": worded, "data_uri": data_uri}
    templates.filters["printable"] = lambda value: printable(str(value))
    return templates
