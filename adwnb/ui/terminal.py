"""The display for a person at a terminal. It writes to standard error, which leaves standard output to results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.rule import Rule
from rich.spinner import Spinner
from rich.text import Text

from adwnb.journal.decisions import Ballot
from adwnb.schema.approvals import Request
from adwnb.schema.text import one_line, printable
from adwnb.ui.diffs import diff_totals, parse_diff
from adwnb.ui.progress import Progress
from adwnb.ui.protocol import Activity, Tone

_TONES = {"info": "", "good": "green", "warning": "yellow"}
_DECISIONS: dict[str, Tone] = {"approve": "good", "revise": "info", "reject": "warning"}
_DIFF = {"header": "bold", "note": "bold", "hunk": "cyan", "added": "green", "removed": "red", "context": ""}
_MOST_FAILING = 50
_LIVE: list[Live] = []
"""The progress that is being drawn, outermost first."""


class TerminalDisplay:
    @property
    def attended(self) -> bool:
        return True

    def notice(self, text: str, tone: Tone = "info") -> None:
        _console().print(Text(printable(text), _TONES[tone]), soft_wrap=True)

    @contextmanager
    def activity(self, title: str) -> Iterator[Activity]:
        progress, finished = Progress(title), False
        _LIVE.append(
            Live(_ProgressView(progress), console=_console(), transient=True, redirect_stdout=sys.stdout.isatty())
        )
        try:
            with _LIVE[-1]:
                yield progress
            finished = True
        finally:
            _LIVE.pop()
            _console().print(Text(progress.last_line(finished=finished), "dim"), soft_wrap=True)

    def ask(self, request: Request, ballot: Ballot) -> None:
        from adwnb.ui.prompt import Prompt

        with _progress_held():
            _print_request(request)
            if ballot.read() is None:
                Prompt(_console(), ballot, request.failing).ask()
        if decision := ballot.read():
            self.notice(str(decision), _DECISIONS[decision.choice])


def print_diff(diff: str) -> None:
    """To standard output: coloured in a terminal, and otherwise byte for byte, so that `git apply` takes it."""
    if sys.stdout.isatty():
        Console().print(_coloured(diff), soft_wrap=True, end="")
        return
    sys.stdout.flush()
    sys.stdout.buffer.write(diff.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


@contextmanager
def _progress_held() -> Iterator[None]:
    """A question about a tool call comes in mid-work, and a redraw would wipe out what is being typed."""
    for live in reversed(_LIVE):
        live.stop()
    try:
        yield
    finally:
        for live in _LIVE:
            live.start()


@cache
def _console() -> Console:
    """One console for all displays, so that nested activities and notices share the screen."""
    return Console(stderr=True)


class _ProgressView:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._spinner = Spinner("dots", style="cyan")

    def __rich__(self) -> RenderableType:
        progress = self._progress
        self._spinner.update(text=Text.assemble((one_line(progress.title), "bold"), (f"  {progress.facts}", "dim")))
        rows = [(progress.current_tool, "cyan"), *((line, "dim") for line in progress.tail)]
        rows += [(f"{one_line(label)}: {line}", "cyan") for label, line in progress.lines.items()]
        details = [Text(f"  {row}", style, no_wrap=True, overflow="ellipsis") for row, style in rows if row]
        return Group(self._spinner, *details)


def _print_request(request: Request) -> None:
    console = _console()
    console.print(Rule(Text(f"Run {one_line(request.run_id)} needs your decision", "bold"), align="left", style="dim"))
    if request.text:
        console.print(_markdown(request.text))
    if request.failing:
        console.print(Text("\nThese tests fail on the base commit, and count as part of the task:", "yellow"))
        for number, test in enumerate(request.failing[:_MOST_FAILING], 1):
            console.print(Text(f"{number:3}  {one_line(test, 200)}"), soft_wrap=True)
        if rest := request.failing[_MOST_FAILING:]:
            console.print(Text(f"     and {len(rest):,} more", "dim"))
    if request.diff:
        console.print(_coloured(request.diff), soft_wrap=True, end="")
        console.print(Text(diff_totals(parse_diff(request.diff)), "dim"))
    for item in request.evidence:
        mark = ("✓", "green") if item.holds else ("✗", "red")
        console.print(
            Text.assemble(mark, f" {item.kind}{' (stale)' if item in request.stale else ''}: {printable(item.note)}")
        )
    console.print(Rule(style="dim"))
    console.print(Text(printable(request.prompt), "bold"))


def _markdown(text: str) -> RenderableType:
    from rich.markdown import Markdown

    from adwnb.ui.markdown import markdown_tokens

    markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    # Rich's own parser drops whatever looks like HTML, such as `List<int>`.
    markdown.parsed = markdown_tokens(text)
    return markdown


def _coloured(diff: str) -> Text:
    lines = (line for file in parse_diff(diff) for line in file.lines)
    return Text.assemble(*((f"{printable(line.text)}\n", _DIFF[line.kind]) for line in lines))
