"""Work out the edit that modifies or removes a requirement."""

import re
from itertools import pairwise

from vcsdd.pipeline.errors import InputError
from vcsdd.specs.clauses import without_number
from vcsdd.specs.content import AmendmentContent, as_cell, as_row, at_level, hanging
from vcsdd.specs.document import LIST_MARKER, Document
from vcsdd.specs.outline import Outline, SpecItem
from vcsdd.specs.parts import LABEL, OWN_TEXT, RETIRED, ItemPart, own_text, parts_of
from vcsdd.specs.splice import Edit, set_apart
from vcsdd.specs.targets import is_criterion

_BLOCK_START = re.compile(r"[-*+] |\d{1,9}[.)] |```|~~~|[>|#]")


def removal(outline: Outline, target: SpecItem) -> Edit:
    """Plan the edit that removes a requirement, a criterion or a section."""
    document = outline.document
    if is_criterion(target):
        # Tasks cite criteria by number, so the number stays taken.
        return Edit(target.words[0], document.offsets[target.last] - 1, RETIRED)
    first, last = target.first, target.last
    if document.is_blank(first - 1):
        while last < len(document.lines) and not document.lines[last]:
            last += 1
        while last == len(document.lines) and first and not document.lines[first - 1]:
            first -= 1
    # What stood on either side of a heading must not run together.
    is_joined = target.form == "heading" and not document.is_blank(first - 1) and not document.is_blank(last)
    needs_gap = is_joined and not document.lines[last].startswith("#")
    return Edit(document.offsets[first], document.offsets[last], "\n" if needs_gap else "")


def modification(outline: Outline, target: SpecItem, content: AmendmentContent) -> Edit:
    """Plan the edit that gives a requirement or a section new text."""
    restates = content.restates(target)
    if target.form == "heading":
        if restates and content.form == "heading":
            return _whole(outline.document, target, at_level(content.text, target.block.level))
        return _under_heading(outline, target, content.body if restates else content.text)
    if content.id and not restates:
        problem = f"The content defines {content.id}, not {target.id}."
        raise InputError(problem, "Remove the one and add the other.")
    words = content.words if restates else content.text
    words = without_number(words, target.id) if target.is_clause else words
    if not words:
        raise _no_text(target)
    if target.form == "row":
        if content.form == "row":
            return _whole(outline.document, target, as_row(content, outline.document.lines[target.first]))
        return in_cell(outline.document, *target.words, words)
    return _in_line(outline.document, target, content, words)


def _no_text(target: SpecItem) -> InputError:
    return InputError(f"The content gives {target.id} no text.", "Give the new text, or use remove.")


def _whole(document: Document, target: SpecItem, text: str) -> Edit:
    return Edit(document.offsets[target.first], document.offsets[target.last] - 1, text)


def in_cell(document: Document, start: int, end: int, words: str) -> Edit:
    """Plan an edit inside a table cell that leaves the row's cells intact."""
    # A final backslash would escape the pipe that closes the cell.
    gap = " " if words.endswith("\\") and document.text[end] == "|" else ""
    return Edit(start, end, as_cell(words) + gap)


def item_indent(document: Document, target: SpecItem) -> int:
    """The column at which further lines of an item or a bare line begin."""
    marker = document.text[document.offsets[target.first] : document.after_marker(target.first)]
    return len(marker.expandtabs(4))


def _end_of_own_text(document: Document, target: SpecItem) -> int:
    """An item's own text runs over its paragraphs, up to a labelled line or its sub-items."""
    start, end = target.words
    for block in target.block.children if target.form == "item" else [target.block]:
        if block.kind not in ("paragraph", "code"):
            break
        last = min(block.last, target.last)
        for line in range(max(block.first, target.first + 1), last):
            if block.kind == "paragraph" and LABEL.match(document.lines[line].lstrip()):
                return max(start, len(document.text[: document.offsets[line]].rstrip()))
        if block.first > target.first:
            end = document.offsets[last] - 1
    return end


def _in_line(document: Document, target: SpecItem, content: AmendmentContent, words: str) -> Edit:
    start, end = target.words[0], _end_of_own_text(document, target)
    if any(LIST_MARKER.match(line) for line in words.split("\n")[1:]) and (content.id or not target.nested):
        # It brings sub-items of its own, which take the place of the old ones.
        end = document.offsets[target.last] - 1
    if content.form == target.form:
        start = document.after_marker(target.first)
        first_line, newline, _ = content.text.partition("\n")
        marker = LIST_MARKER.match(first_line)
        words = first_line[marker.end() if marker else 0 :] + newline + words.partition("\n")[2]
    elif marker := LIST_MARKER.match(words):
        is_own_marker = not any(map(LIST_MARKER.match, words.split("\n")[1:]))
        words = words[marker.end() :] if is_own_marker else f"\n{words}"
    if not words.strip():
        raise _no_text(target)
    opening = document.text[document.after_marker(target.first) : start]
    if opening.count("**") % 2 and document.text.endswith("**", start, end):
        end -= 2
    if start == end and opening and not opening[-1].isspace():
        words = f" {words}"
    if target.form == "line":
        words = re.sub(r"\n\s*\n", "\n", words)
    return Edit(start, end, hanging(words, item_indent(document, target)))


def _under_heading(outline: Outline, target: SpecItem, text: str) -> Edit:
    """Each part of the content replaces the part of that name. The parts that it does not name stay."""
    document = outline.document
    old = parts_of(outline, target)
    given = Outline(Document(f"# Requirement: given\n\n{text}\n", document.path))
    if any(heading.level <= target.block.level for heading in list(given.document.sections)[1:]):
        problem = f"The content has a heading that would end {target.id}."
        raise InputError(problem, f"Use {'#' * (target.block.level + 1)} or deeper.")
    new = parts_of(given, given.definitions[0]) if given.definitions else []
    if not new:
        raise _no_text(target)
    places = _places(old, new)
    edits = []
    ends = [*(part.first for part in new[1:]), len(given.document.lines)]
    for part, first, last in zip(new, [2, *ends], ends, strict=False):
        piece = given.document.between(first, last).rstrip()
        if place := places.get(part.first):
            edits.append(_replacing(document, place, part, piece))
        elif edits and not part.name.startswith("#"):
            edits[-1] = _extended(edits[-1], "\n" * (1 + given.document.is_blank(first - 1)) + piece)
        else:
            line = target.last if part.name.startswith("#") else target.block.last
            edits.append(set_apart(document, line, piece))
    return _joined(document, edits)


def _places(old: list[ItemPart], new: list[ItemPart]) -> dict[int, ItemPart]:
    """The old part that each new one replaces, by the new one's first line."""
    places: dict[int, ItemPart] = {}
    free = list(old)
    for part in new:
        is_statement = part is own_text(new)
        named = (candidate for candidate in free if candidate.name == part.name and not is_statement)
        place = own_text(free) if is_statement else next(named, None)
        # Comments, rules and unlabelled text have no name to be matched by.
        if place and (is_statement or not re.fullmatch(r"(?:@\d+)?", part.name)):
            places[part.first] = place
            free.remove(place)
    return places


def _replacing(document: Document, place: ItemPart, part: ItemPart, piece: str) -> Edit:
    start, end = document.offsets[place.first], document.offsets[place.last] - 1
    if part.name == OWN_TEXT and place.name != OWN_TEXT:
        # The label, such as **EARS**:, stays in front of the new words.
        label = document.text[start : place.start]
        is_below = bool(_BLOCK_START.match(piece)) or document.text[place.start] == "\n"
        piece = f"{label.rstrip()}\n{piece}" if is_below else label + piece
        if place.kind == "item":
            piece = hanging(piece, document.after_marker(place.first) - start)
    elif part.name == OWN_TEXT and not document.is_blank(place.last):
        is_one_paragraph = "\n\n" not in piece and not any(map(_BLOCK_START.match, piece.split("\n")))
        piece += "" if is_one_paragraph or document.lines[place.last].startswith("#") else "\n"
    return Edit(start, end, piece)


def _extended(edit: Edit, more: str) -> Edit:
    text = edit.text.rstrip("\n")
    return Edit(edit.start, edit.end, text + more + edit.text[len(text) :])


def _joined(document: Document, edits: list[Edit]) -> Edit:
    edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
    text = edits[0].text
    for before, edit in pairwise(edits):
        text += document.text[before.end : edit.start] + edit.text
    return Edit(edits[0].start, edits[-1].end, text)
