"""Open questions, written into a spec as `[NEEDS CLARIFICATION: ...]`."""

import re
from collections.abc import Iterator

from vcsdd.pipeline.text import one_line
from vcsdd.specs.document import Document, walk

MARKER = re.compile(r"(?i)\[NEEDS[ _]CLARIFICATION(?:[^\[\]]{1,400}+|\[[^\[\]]{0,200}\]){0,40}+\]?")
_QUOTED = re.compile(r"(?<!`)(`{1,3})(?!`).{1,500}?(?<!`)\1(?!`)|<!--(?:(?!<!--).){0,2000}?-->", re.DOTALL)
_CHECKLIST_ITEM = re.compile(r"\s*[-*+] \[[ xX]\]")
_TALK_OF_MARKERS = re.compile(r"(?i)\** ?(?:markers?|tags?)\b")


def open_questions(document: Document) -> Iterator[tuple[int, str]]:
    """Find the clarification markers and their lines, except those quoted or only talked about."""
    for block in walk(document.blocks):
        if block.kind not in ("paragraph", "heading", "row", "quote"):
            continue
        text = document.between(block.first, block.last)
        if not MARKER.search(text):
            continue
        unquoted = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), text)
        for found in MARKER.finditer(unquoted):
            line = document.line_at(document.offsets[block.first] + found.start())
            asks_nothing = found[0].upper().endswith("CLARIFICATION]")
            is_mention = _CHECKLIST_ITEM.match(document.lines[line]) or _TALK_OF_MARKERS.match(
                text, found.end()
            )
            if not (asks_nothing and is_mention):
                yield line + 1, one_line(text[found.start() : found.end()])
