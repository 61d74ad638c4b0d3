"""Replace a span of a document, and leave every other byte as it was."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from vcsdd.specs.document import NEWLINE, Document

_CONTEXT_LINES = 2


class Edit(NamedTuple):
    """`text` takes the place of `document.text[start:end]`."""

    start: int
    end: int
    text: str


def splice(document: Document, edits: Iterable[Edit]) -> str:
    """New lines end as their neighbours do, and a missing final newline stays missing."""
    mark = "\ufeff" if document.raw.startswith("\ufeff") else ""
    raw = document.raw.removeprefix(mark)
    endings = NEWLINE.findall(raw) or ["\n"]
    is_open = bool(raw) and not raw.endswith(("\r", "\n"))
    raw += endings[-1] if is_open else ""
    starts = [0, *(found.end() for found in NEWLINE.finditer(raw))]

    def in_raw(offset: int) -> int:
        line = document.line_at(offset)
        return starts[line] + offset - document.offsets[line]

    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        ending = endings[min(document.line_at(edit.start), len(endings) - 1)]
        pieces += [raw[position : in_raw(edit.start)], edit.text.replace("\n", ending)]
        position = in_raw(edit.end)
    new = "".join(pieces) + raw[position:]
    return mark + (new.removesuffix("\n").removesuffix("\r") if is_open else new)


def after_line(document: Document, line: int, text: str) -> Edit:
    """New lines right below this one."""
    end = document.offsets[line + 1] - 1
    return Edit(end, end, f"\n{text}")


def set_apart(document: Document, line: int, text: str) -> Edit:
    """A block before this line, with a blank line on either side."""
    above = "" if document.is_blank(line - 1) else "\n"
    below = "" if document.is_blank(line) else "\n"
    return Edit(document.offsets[line], document.offsets[line], f"{above}{text}\n{below}")


def diff_of(document: Document, edit: Edit, name: str) -> str:
    """The edit as a unified diff of one hunk."""
    first = max(0, document.line_at(edit.start) - _CONTEXT_LINES)
    last = min(len(document.lines), document.line_at(edit.end) + 1 + _CONTEXT_LINES)
    old = document.lines[first:last]
    text = document.text
    changed = text[document.offsets[first] : edit.start] + edit.text + text[edit.end : document.offsets[last]]
    new = changed.split("\n")[:-1]
    lines = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += [(" " if kind == "equal" else "-") + line for line in old[start:end]]
        lines += [f"+{line}" for line in new[new_start:new_end] if kind != "equal"]
    ranges = f"@@ -{first + bool(old)},{len(old)} +{first + bool(new)},{len(new)} @@"
    return "\n".join([f"--- a/{name}", f"+++ b/{name}", ranges, *lines, ""])
