"""Outside text as HTML. Nothing in it can make a link, an image or an element of its own."""

import re
from collections.abc import Iterator, Mapping

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from vcsdd.pipeline.text import one_line

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{1,300})`(?!`)")
_RULES = ["backticks", "blockquote", "emphasis", "fence", "heading", "hr", "list", "newline", "table"]
# vcsdd's own pages escape what they quote. In a reviewer's words, a backslash is part of a path or pattern.
_OWN_PAGE = MarkdownIt("zero").enable([*_RULES, "escape"])
_WORDS = MarkdownIt("zero", {"breaks": True}).enable(_RULES)


def with_code(text: str, anchors: Mapping[str, str] | None = None) -> Markup:
    """The text with what stands between backticks set as code. `anchors` are as for `unbroken`."""
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else unbroken(part, anchors) if anchors else part
        for at, part in enumerate(_CODE_SPAN.split(text.strip()))
    )


def unbroken(text: str, anchors: Mapping[str, str] | None = None) -> Markup:
    """Keeps a short id or option from breaking at its hyphen, and links each id that has an anchor."""

    def shown(word: str) -> str:
        name = word.rstrip(".,;:")
        if anchors and name in anchors:
            word = Markup('<a href="#{}">{}</a>{}').format(anchors[name], name, word[len(name) :])
        return (
            Markup('<span class="whole">{}</span>').format(word) if "-" in name and len(name) <= 20 else word
        )

    return Markup(" ").join(map(shown, text.split(" ")))


def markdown(text: str, is_own_page: bool = False) -> Markup:
    """Markdown as HTML."""
    parser = _OWN_PAGE if is_own_page else _WORDS
    return Markup(parser.renderer.render(_parsed(parser, text), parser.options, {}))


def opening(text: str, length: int) -> str:
    """How some Markdown begins, on one line, with no marks but the backticks around code."""

    def pieces(token: Token) -> Iterator[str]:
        for child in token.children or [token]:
            is_break = child.type.endswith("break")
            yield f"`{child.content}`" if child.type == "code_inline" else " " if is_break else child.content

    line = one_line(" ".join("".join(pieces(token)) for token in _parsed(_WORDS, text)), length)
    return f"{line}`" if line.count("`") % 2 else line


def _parsed(parser: MarkdownIt, text: str) -> list[Token]:
    tokens = parser.parse(text.replace("\N{NO-BREAK SPACE}", " "))
    for token in tokens:
        # A quoted document's headings are no part of the page's outline.
        if token.type in ("heading_open", "heading_close"):
            token.tag = "p"
        token.attrs = {"class": "heading"} if token.type == "heading_open" else {}
        # Single stars and underscores are more often code, as in `a*b*c` and `__init__.py`.
        for child in token.children or ():
            if child.tag in ("em", "strong") and child.markup != "**":
                child.type, child.content = "text", child.markup
    return tokens
