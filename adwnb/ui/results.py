"""Giving results their look in a notebook."""

from adwnb.schema.results import Shown


def register() -> None:
    Shown.to_html = _to_html


def _to_html(value: Shown) -> str:
    from adwnb.ui.html import result_html

    return result_html(value)
