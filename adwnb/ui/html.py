"""HTML from the templates. Every value is escaped, and shown through `printable`."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from adwnb.schema.results import LABELS, Shown
from adwnb.schema.text import clip, one_line, printable
from adwnb.schema.wording import duration, money, plural, short
from adwnb.ui.excerpts import diff_excerpt
from adwnb.ui.lanes import lanes
from adwnb.ui.markdown import markdown_html
from adwnb.ui.origins import background_of
from adwnb.ui.pictures import pictures


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def result_html(value: Shown) -> str:
    """`value`, by the template of its nearest built-in class. Fields that a subclass adds are listed below it."""
    built_in = next(cls for cls in type(value).__mro__ if cls.__module__.startswith("adwnb.schema."))
    known = getattr(built_in, "model_fields", {})
    extra = value.model_dump(exclude={*known, *LABELS}, mode="json", fallback=str)
    template = _environment().select_template([f"{built_in.__name__.lower()}.html", "result.html"])
    return template.render(value=value, extra=extra, title=type(value).__name__, background=background_of(value))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("adwnb.ui"),
        autoescape=True,
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clip=clip,
        diff_excerpt=diff_excerpt,
        duration=duration,
        lanes=lanes,
        markdown=lambda text: Markup(markdown_html(text)),
        money=money,
        one_line=one_line,
        pictures=pictures,
        plural=plural,
        short=short,
    )
    return environment


def _finalize(value: Any) -> Any:
    return value if isinstance(value, Markup) else printable(str(value))
