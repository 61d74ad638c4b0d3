"""Outside text as HTML. It may gain emphasis and layout, but never a tag, link or image of its own."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markupsafe import Markup

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{1,300})`(?!`)")
_MARKDOWN = MarkdownIt("zero").enable(
    ["backticks", "blockquote", "emphasis", "escape", "fence", "heading", "hr", "list", "newline", "table"]
)
_DIFF_LINES = {"+": "ins", "-": "del"}


def with_code(text: str) -> Markup:
    """The text, escaped, with what stands between backticks set as code."""
    parts = enumerate(_CODE_SPAN.split(text.strip()))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in parts)


def unbroken(text: str) -> Markup:
    """Keeps a short id or option, such as FIND-001, from breaking at its hyphen."""
    return Markup(" ").join(
        Markup('<span class="whole">{}</span>').format(word) if "-" in word and len(word) <= 20 else word
        for word in text.split(" ")
    )


def markdown(text: str) -> Markup:
    """A Markdown document as HTML, without its links, images or own HTML."""
    tokens = _MARKDOWN.parse(text.replace("\N{NO-BREAK SPACE}", " "))
    for token in tokens:
        # A quoted document's headings are no part of the page's outline.
        if token.type in ("heading_open", "heading_close"):
            token.tag = "p"
        token.attrs = {"class": "heading"} if token.type == "heading_open" else {}
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    """Pair each line of a diff, from the first hunk on, with the element that shows it."""
    start = re.search(r"^@@", diff, re.MULTILINE)
    for line in diff[start.start() if start else 0 :].replace("\r\n", "\n").rstrip("\n").split("\n"):
        yield _DIFF_LINES.get(line[:1], "span"), line or " "


def when(timestamp: str) -> str:
    """A timestamp to the minute, or the text as it is if it is no UTC timestamp."""
    return re.sub(r"^(\d{4}-\d\d-\d\d)T(\d\d:\d\d):[\d.]+Z$", r"\1 \2 UTC", timestamp)


def review_name(review: str) -> str:
    """A round's short name, such as `sprint-2`."""
    return re.sub(r"/output(?![^/#])", "", review.partition("/reviews/")[2] or review)


def dollars(cost: float) -> str:
    """A cost, with four decimals below one dollar."""
    return f"${cost:.2f}" if cost >= 1 else f"${cost:.4f}"
