"""An amendment's content: the requirement that it opens with, if any, and the words that follow."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.specs import ids
from vcsdd.specs.clarifications import MARKER
from vcsdd.specs.document import LIST_MARKER, NEWLINE, Document, cells
from vcsdd.specs.outline import DefinitionForm, SpecItem, key_of

MAX_CONTENT_BYTES = 256 * 2**10
_NAME = Path("The content")


class AmendmentContent(NamedTuple):
    """`form` is how it opens: with any heading, or with an item, line or row that has an id.

    `body` is the text below that heading, or after that id.
    """

    text: str
    body: str
    form: DefinitionForm | None = None
    id: str = ""
    title: str = ""
    heading: str = ""

    def restates(self, target: SpecItem) -> bool:
        """Whether it opens with the target's own id or title."""
        if target.scheme == "section":
            return self.form == "heading" and ids.key(self.heading) == ids.key(target.id)
        opening = ids.any_numbered_opening(self.heading) if target.scheme == "numbered" else None
        return ids.key(self.id or (opening.id if opening else "")) in (key_of(target), ids.key(target.id))

    @property
    def words(self) -> str:
        """What it says, for a place that has its own way to write the id."""
        if self.form == "heading" and self.title and self.body and self.title != self.id:
            return f"{self.title}: {self.body}"
        return self.body or self.title


def read_content(written: str) -> AmendmentContent:
    """Check an amendment's content, and work out which form it has."""
    if len(written.encode(errors="replace")) > MAX_CONTENT_BYTES:
        raise InputError(f"The content is over the limit of {MAX_CONTENT_BYTES // 2**10} KiB.", "Trim it.")
    if re.search("[\0\ud800-\udfff]", written):
        raise InputError("The content is not text.", "Save it as UTF-8.")
    text = _trimmed(NEWLINE.sub("\n", written.removeprefix("\ufeff")))
    if not text:
        raise InputError("The content is empty.", "Give the new text, or use remove.")
    document = Document(f"\n{text}\n\n# End\n", _NAME)
    first, last = document.blocks[0], document.blocks[-1]
    if last.kind != "heading":
        unclosed = "code fence" if last.kind == "code" else "comment"
        raise InputError(
            f"The content has an unclosed {unclosed}, which would hide what follows.", "Close it."
        )
    if first.kind != "heading":
        return _without_heading(text)
    body = _trimmed(document.between(first.last, last.first))
    if not (opening := ids.heading_opening(first.title)):
        return AmendmentContent(text, body, "heading", heading=first.title)
    title = opening.id if opening.scheme == "named" else ids.title_after(first.title, opening)
    return AmendmentContent(text, body, "heading", opening.id, title, first.title)


def _without_heading(text: str) -> AmendmentContent:
    line = text.partition("\n")[0]
    row = cells(line) if line.startswith("|") else []
    if len(row) > 1 and (found := ids.cell_id(row[0])):
        return AmendmentContent(text, max(row[1:], key=len), "row", found)
    marker = LIST_MARKER.match(line)
    opening = ids.line_opening(line, marker.end() if marker else 0, len(line))
    if not opening or not (marker or opening.is_punctuated or line.startswith("**")):
        return AmendmentContent(text, text)
    words, newline, rest = text[opening.end :].partition("\n")
    if line[: opening.end].count("**") % 2:
        words = words.removesuffix("**")
    body = (words + newline + textwrap.dedent(rest)).strip()
    return AmendmentContent(text, body, "item" if marker else "line", opening.id)


def _trimmed(text: str) -> str:
    return textwrap.dedent(text).strip()


def is_question(text: str) -> bool:
    """Whether this is one `[NEEDS CLARIFICATION: ...]` on one line, which can disturb nothing around it."""
    return text.isprintable() and "<!--" not in text and text.endswith("]") and bool(MARKER.fullmatch(text))


def at_level(text: str, level: int) -> str:
    """Text that opens with a heading, with all its headings moved so that the first is at this level."""
    document = Document(text, _NAME)
    lines = list(document.lines)
    shift = level - document.blocks[0].level
    for heading in reversed(document.sections if shift else {}):
        hashes = "#" * min(6, max(1, heading.level + shift))
        lines[heading.first : heading.last] = [f"{hashes} {one_line(heading.title)}"]
    return "\n".join(lines)


def hanging(text: str, width: int) -> str:
    """Every line but the first indented, so that it stays inside a list item."""
    first, *rest = text.split("\n")
    return "\n".join([first, *(" " * width + line if line else "" for line in rest)])


def as_cell(text: str) -> str:
    """Fit text into one table cell: on one line, with its pipes escaped."""
    return re.sub(r"(?<!\\)\|", r"\\|", " ".join(line.strip() for line in text.split("\n") if line.strip()))


def as_row(content: AmendmentContent, like: str) -> str:
    """The content's own row, which must fit the table."""
    if "\n" in content.text or len(cells(content.text)) != len(cells(like)):
        problem = f"The content is not one row of {len(cells(like))} cells."
        raise InputError(problem, "Give the whole row, or only the requirement's words.")
    return like[: len(like) - len(like.lstrip())] + content.text
