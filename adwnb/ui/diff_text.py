"""A diff that is a plain string to code, and coloured in a notebook."""

from typing import Any

from adwnb.schema.text import plain_form


class Diff(str):
    __slots__ = ()

    def _repr_html_(self) -> str:
        from adwnb.ui.html import render

        return render("diff", text=self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(plain_form(self))
