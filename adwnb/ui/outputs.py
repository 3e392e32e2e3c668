"""Static output in a notebook cell, which stays readable once the notebook is saved."""

import secrets
from typing import Any

from IPython.display import display

from adwnb.schema.approvals import Decision, Request
from adwnb.schema.text import plain_form
from adwnb.ui.html import render


class Slot:
    """A place in the running cell's output. Whatever is shown in it replaces what was there."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(16)
        self._used = False

    def show(self, html: str, text: str) -> None:
        self._publish({"text/html": html, "text/plain": plain_form(text)})

    def show_widget(self, widget: Any) -> None:
        self._publish(widget._repr_mimebundle_() | {"text/plain": "The buttons need a running kernel."})

    def clear(self) -> None:
        self.show("", "")

    def _publish(self, bundle: dict[str, Any]) -> None:
        display(bundle, raw=True, display_id=self.id, update=self._used)
        self._used = True


def show_request(request: Request, decision: Decision | None, slot: Slot, template: str = "request") -> None:
    html = render(template, request=request, decision=decision, anchor=f"adw-{slot.id}")
    slot.show(html, "\n\n".join(filter(None, (request.prompt, request.text, request.diff, str(decision or "")))))
