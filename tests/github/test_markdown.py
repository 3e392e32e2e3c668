import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from adwnb.github.markdown import as_text, fenced, fit

PIECES = ["@name", "#12", "GH-3", "<b>", "$x$", "`", "```", "\n", "/approve", "[a](b)", "*", "1. ", "- ", "&lt;", "\\"]
texts = st.lists(st.sampled_from([*PIECES, "https://a.b/c", "é", " ", "=", "|", "_", "~~"])).map("".join)
markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(texts)
def test_text_is_shown_as_it_is_and_does_nothing(text):
    source = as_text(text)
    shown = html.unescape(re.sub(r"</?(p|span)>|<br />", "", markdown.render(source)))
    assert shown.replace("\u2060", "").split() == text.split()
    assert not re.search(r"@\w|#\d|\bGH-\d|://|^\s*/", shown, re.M)


@given(texts, st.integers(100, 300))
def test_a_code_block_stays_one_even_when_cut(text, limit):
    assert [token.type for token in markdown.parse(fenced(text))] == ["fence"]
    cut = fit(fenced(text + "é" * 300), limit)
    assert len(cut.encode()) <= limit
    assert markdown.parse(cut)[-1].type == "paragraph_close"
