"""Digest what a text says, so that a formatter changes nothing and any changed word does."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import language_of, parse
from vcsdd.pipeline.text import digest

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

    from vcsdd.codebase.syntax import Part, Source

DATA_SUFFIXES = (".json", ".yaml", ".yml")
# A longer text would take many seconds to parse, so its layout counts.
_MAX_CHARACTERS = 2**19
_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]+")
# Chinese and Japanese have no spaces, so a formatter may break a line between any two characters.
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_WORD = re.compile(rf"[|{_UNSPACED}]|[^\s|{_UNSPACED}]+")
_NESTING = {"list_item_open", "list_item_close", "blockquote_open", "blockquote_close"}
_FENCE_SUFFIXES = {"javascript": "js", "typescript": "ts", "python": "py", "markdown": "md"}
# Formatters rewrite these too, and in them spacing, quotes and separators say nothing.
_FREE_FORM = {"css", "scss", "less", "graphql", "gql", "html", "vue", "jsonc", "json5"}


def wording_digest(name: str, text: str) -> str:
    """The digest of a text of the kind that `name` implies. In an unknown kind, every character counts."""
    suffix = name.rpartition(".")[2].lower()
    if len(text) > _MAX_CHARACTERS:
        return digest(text)
    if read := _READERS.get(suffix):
        try:
            return digest(json.dumps(read(text)))
        except (ValueError, RecursionError):
            return digest(text)

    return code_digest(parse(name, text, is_test_file=False)) if language_of(name) else digest(text)


def code_digest(source: "Source", without: Iterable["Part"] = ()) -> str:
    """The digest of code and of the words in its comments, which a reviewer reads too."""
    left_out = list(without)
    comments = (comment for comment in source.comments if not any(part.holds(comment) for part in left_out))
    # A formatter that sorts imports moves their comments with them.
    words = sorted(word for comment in comments for word in re.findall(r"\w+", source.text_of(comment)))
    return digest(" ".join([source.digest(without=left_out), *words]))


def _json(text: str) -> object:
    return json.loads(text, object_pairs_hook=lambda members: {"members": members})


def _yaml(text: str) -> object:
    import yaml

    try:
        events = [
            (
                type(event).__name__,
                [getattr(event, fact, None) for fact in ("anchor", "tag", "value")],
                # Quotes make a string of `1` or `no`, and which quotes they are does not matter.
                bool(getattr(event, "style", None)),
            )
            for event in yaml.parse(text, yaml.SafeLoader)
        ]
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    # The parser drops comments, whose words count too.
    return events, re.findall(r"\w+", text)


def _free_form(text: str) -> object:
    return re.findall(r"""\w+|[^\w\s,;'"]""", text)


def _markdown(text: str) -> object:
    """The text may be a piece of a file, such as a nested list item or one row of a table."""
    front_matter = _FRONT_MATTER.match(text)
    said = [wording_digest(".yaml", front_matter[1])] if front_matter else []
    for block in _parser().parse(textwrap.dedent(text[front_matter.end() if front_matter else 0 :])):
        if block.type == "inline":
            said += _WORD.findall("".join(_inline(block.content)))
        elif block.type in ("fence", "code_block"):
            language = "".join(block.info.split()[:1])
            code = "\n".join(line.rstrip() for line in block.content.strip("\n").split("\n"))
            name = f"block.{_FENCE_SUFFIXES.get(language, language)}"
            said += [*block.info.split(), wording_digest(name, code + "\n")]
        elif block.type == "html_block":
            said += block.content.split()
        elif block.type in _NESTING:
            said.append(f"\0{block.type}")
    return said


def _inline(content: str) -> Iterator[str]:
    """A paragraph or table without its emphasis marks and escapes, which have several spellings."""
    lines = content.split("\n")
    if len(lines) == 1 or any(map(_TABLE_RULE.fullmatch, lines)):
        rows = (line.strip() for line in lines if not _TABLE_RULE.fullmatch(line))
        content = "\n".join(row.removeprefix("|").removesuffix("|") for row in rows)
    for token in _parser().parseInline(re.sub(r"^\[X\]", "[x]", content))[0].children or ():
        if token.type in ("softbreak", "hardbreak"):
            yield " "
        elif token.type == "code_inline":
            yield f" `{token.content}` "
        elif token.tag not in ("em", "strong"):
            yield " ".join([token.content, *map(str, token.attrs.values())])


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Tables and link definitions are read as text, since their rules drop surplus cells and unused links.
    return MarkdownIt("commonmark", {"maxNesting": 100}).disable("reference")


_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("md", "markdown", "mdx"), _markdown),
    **dict.fromkeys(("yaml", "yml"), _yaml),
    **dict.fromkeys(_FREE_FORM, _free_form),
    "json": _json,
}
