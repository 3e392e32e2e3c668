"""The answer to one question about the history: a table and a plot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from adwnb.schema.text import printable
from adwnb.schema.wording import duration, money

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SHOWN = 15


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """The plot has a bar for `measure` in each row of `frame`, with `counts` filled in from that row."""

    title: str
    note: str
    frame: pd.DataFrame
    measure: str
    counts: str
    in_time: bool = False

    @property
    def shown(self) -> pd.DataFrame:
        """The rows that a page has room for."""
        return self.frame.tail(MOST_SHOWN) if self.in_time else self.frame.head(MOST_SHOWN)

    def plot(self) -> "Figure":
        from adwnb.analysis.plots import bars

        return bars(self)

    def _repr_html_(self) -> str:
        from adwnb.analysis.report import answer_html

        return answer_html(self)

    def __repr__(self) -> str:
        table = "Nothing to count yet." if self.frame.empty else self.frame.to_string(max_rows=60)
        return printable(f"{self.title}\n{table}")


def rate(part: "pd.Series[Any]", whole: "pd.Series[Any]") -> "pd.Series[Any]":
    """Missing where there is nothing to divide by."""
    return part.astype("Float64") / whole.astype("Float64").mask(whole == 0)


def worded(column: str, value: Any) -> str:
    """A value as people read it. A column's name says what it holds."""
    if pd.isna(value):
        return "unknown" if column == "cost_usd" else "n/a"
    if "usd" in column:
        return f"${value:,.0f}" if value >= 1000 else money(value)
    if column.endswith("_rate"):
        return f"{value:.1%}"
    if column.endswith("_minutes"):
        return f"{value / 60:,.1f} h" if value >= 120 else duration(value * 60)
    return f"{value:,}"
