"""An answer's plot, in colours that read on a light and on a dark page."""

import warnings
from base64 import b64encode
from io import BytesIO

from matplotlib.figure import Figure

from adwnb.analysis.answer import Answer, worded
from adwnb.schema.text import printable

_BAR, _INK = "#4f86d9", "#7a828e"
_LONGEST_LABEL = 30


class Plot(Figure):
    def _repr_html_(self) -> str:
        """A plain figure shows in a notebook only once pyplot has been used there."""
        return f'<img alt="A bar plot" src="{data_uri(self)}">'


def bars(answer: Answer) -> Figure:
    rows = answer.shown
    values = rows[answer.measure].astype("Float64").fillna(0).tolist()
    figure = Plot(figsize=(6.8, 0.1 + 0.34 * max(len(rows), 1)))
    axes = figure.add_axes((0.3, 0, 0.36, 1))
    full = 1 if answer.measure.endswith("_rate") else max(values, default=0) or 1
    axes.barh(range(len(rows)), full, height=0.56, color=_INK, alpha=0.14)
    axes.barh(range(len(rows)), values, height=0.56, color=_BAR)
    axes.set(xlim=(0, full), ylim=(max(len(rows), 1) - 0.5, -0.5))
    axes.set_axis_off()

    def write(x: float, y: int, text: str, align: str, weight: str = "normal") -> None:
        axes.text(x * full, y, text, ha=align, va="center", color=_INK, size=9, weight=weight, parse_math=False)

    for place, (name, row) in enumerate(zip(rows.index, rows.to_dict("records"), strict=True)):
        write(-0.03, place, _label(name, str(rows.index.name)), "right")
        write(1.04, place, worded(answer.measure, row[answer.measure]), "left", "bold")
        write(1.42, place, answer.counts.format_map({str(key): value for key, value in row.items()}), "left")
    return figure


def _label(name: object, column: str) -> str:
    """A long name keeps its end, where tests and models differ."""
    text = printable(" ".join(name.split())) if isinstance(name, str) else f"{column}: {name}"
    return text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]


def data_uri(figure: Figure) -> str:
    image = BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the table beside it has the name in full
        figure.savefig(image, format="svg", transparent=True, bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(image.getvalue()).decode()
