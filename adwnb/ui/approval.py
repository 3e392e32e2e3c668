"""The approval widget: the request as static output, with a note box and three buttons under it."""

from collections.abc import Callable
from functools import partial
from html import escape

import ipywidgets as widgets

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Choice, Request
from adwnb.schema.errors import UsageError
from adwnb.schema.text import printable
from adwnb.ui.html import render
from adwnb.ui.kernel import current_kernel
from adwnb.ui.outputs import Slot, show_request
from adwnb.ui.pump import Pump

POLL_SECONDS = 0.1
MOST_CHECKBOXES = 50

_BUTTONS: tuple[tuple[Choice, str, str], ...] = (
    ("approve", "Approve", "Go on with exactly this"),
    ("revise", "Request changes", "Send your note to the agent, then ask again"),
    ("reject", "Reject", "End the run"),
)


class ApprovalWidget:
    def __init__(self, request: Request, ballot: Ballot) -> None:
        self._request, self._ballot = request, ballot
        self._card, self._below = Slot(), Slot()
        self._pump = Pump.attach(current_kernel())
        # The note is sent whole as the box loses focus, just before the click. Sent by the key, it could lag behind.
        self._note = widgets.Textarea(placeholder="A note (needed to request changes)", rows=2, continuous_update=False)
        self._message = widgets.Label()
        self._on_decision: Callable[[], None] | None = None
        self._plan = printable(request.text)
        rows = min(max(self._plan.count("\n") + 2, 6), 24)
        self._editor = widgets.Textarea(self._plan, rows=rows, continuous_update=False).add_class("adw-editor")
        self._edit = widgets.Button(description="Edit plan", tooltip="Change the text yourself, then approve it")
        self._editor.observe(self._clear_message, "value")
        self._edit.on_click(self._toggle_editor)
        editing = [self._edit] if request.subject == "plan" else []
        self._row = widgets.HBox([*(self._button(*button) for button in _BUTTONS), *editing, self._message])
        self._boxes = {test: _checkbox(test) for test in request.failing[:MOST_CHECKBOXES]}
        self._offer = self._offer_failing()
        self._controls = widgets.VBox([*self._offer, self._note, self._row]).add_class("adw-controls")

    def ask(self) -> None:
        """Wait for the decision. Where the kernel cannot wait, return at once and leave the buttons working."""
        show_request(self._request, None, self._card, "waiting")
        self._below.show_widget(self._controls)
        if self._pump is None:
            self._message.value = "Decide, then run this cell again."
            return
        try:
            while self._ballot.read() is None:
                self._pump.serve(POLL_SECONDS)
        finally:
            self._settle()

    def offer(self, on_decision: Callable[[], None]) -> None:
        """Show only the controls, and return at once."""
        self._on_decision = on_decision
        self._below.show_widget(self._controls)

    def _toggle_editor(self, button: widgets.Button) -> None:
        if self._editor in self._controls.children:
            self._controls.children, button.description = self._controls.children[1:], "Edit plan"
            self._editor.value = self._plan
        else:
            self._controls.children, button.description = (self._editor, *self._controls.children), "Discard edits"

    def _clear_message(self, change: object) -> None:
        self._message.value = ""

    def _edited_plan(self) -> str | None:
        text: str = self._editor.value
        if text.strip() == self._plan.strip():
            return None
        if not text.strip():
            raise UsageError("The plan is empty. Write one, or discard your edits.")
        return text

    def _offer_failing(self) -> list[widgets.Widget]:
        self._all = _checkbox(f"All {len(self._request.failing):,}")
        if not self._boxes:
            return []
        several = [self._all] if len(self._boxes) > 1 else []
        heading = widgets.Label("Tick the tests that may go on failing in this run:").add_class("adw-offer")
        return [heading, widgets.VBox([*several, *self._boxes.values()]).add_class("adw-failing")]

    def _ticked(self) -> list[str]:
        return self._request.failing if self._all.value else [test for test, box in self._boxes.items() if box.value]

    def _button(self, choice: Choice, label: str, tooltip: str) -> widgets.Button:
        button = widgets.Button(description=label, tooltip=tooltip).add_class(f"adw-{choice}")
        button.on_click(partial(self._decide, choice))
        return button

    def _decide(self, choice: Choice, button: widgets.Button) -> None:
        try:
            plan = None if choice == "reject" else self._edited_plan()
            self._ballot.cast(choice, self._note.value, via="widget", edited_plan=plan, known_failures=self._ticked())
        except (UsageError, OSError) as error:
            self._message.value = str(error)
            return
        if self._on_decision:
            self._on_decision()
            self._below.clear()
            self._close()
        elif self._pump is None:
            self._settle()

    def _settle(self) -> None:
        """Swap the controls for static output, since a saved notebook cannot show a widget."""
        decision = self._ballot.read()
        show_request(self._request, decision, self._card)
        if decision and self._pump:
            self._below.clear()
        else:
            text = (
                "Run this cell again to go on." if decision else "Nothing was decided. Run this cell again to decide."
            )
            self._below.show(render("notice", text=text, tone="info"), text)
        self._close()

    def _close(self) -> None:
        for widget in (
            self._editor,
            self._edit,
            *self._boxes.values(),
            self._all,
            *self._offer,
            *self._row.children,
            self._row,
            self._note,
            self._controls,
        ):
            widget.close()


def _checkbox(label: str) -> widgets.Checkbox:
    # A plain description is typeset, so that `$x$` in a test's id would turn into mathematics.
    code = f"<code>{escape(printable(label))}</code>"
    return widgets.Checkbox(description=code, description_allow_html=True, indent=False)
