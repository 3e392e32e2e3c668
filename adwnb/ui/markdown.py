"""Markdown from a model: no raw HTML, nothing fetched, and nothing hidden from the person who approves it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from adwnb.schema.text import printable


def markdown_tokens(text: str) -> list[Token]:
    tokens = _parser().parse(printable(text))
    for token in tokens:
        for child in token.children or ():
            # An entity such as `&#27;` becomes a control character only now.
            child.content = printable(child.content)
    return tokens


def markdown_html(text: str) -> str:
    parser = _parser()
    return str(parser.renderer.render(markdown_tokens(text), parser.options, {}))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # An image is fetched as soon as it is shown, and a link definition is not shown at all.
    parser.disable(["image", "reference"])
    parser.add_render_rule("heading_open", _heading)
    parser.add_render_rule("heading_close", _heading)
    return parser


def _heading(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """JupyterLab takes a real heading in an output for a section of the notebook, which can fold later cells away."""
    token = tokens[index]
    return f'<p class="adw-{token.tag}"><strong>' if token.nesting == 1 else "</strong></p>\n"
