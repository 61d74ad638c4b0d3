"""The inside of a requirement: its own text, its labelled lines, its subsections and its criteria."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vcsdd.pipeline.text import one_line
from vcsdd.specs import ids
from vcsdd.specs.document import Block, Document, item_numbers, walk
from vcsdd.specs.outline import Outline, SpecItem, is_numbered

OWN_TEXT = ""
RETIRED = "(removed)"
LABEL = re.compile(
    r"(?:\*\*|__)(?P<bold>[^*\n]{1,60}?)"
    r"(?:[:：](?:\*\*|__)|(?:\*\*|__)(?: ?\([^()\n]{0,200}\))?[:：]|\*\*$) *"
    r"|(?P<plain>(?i:acceptance criteria|edge cases|priority|rationale|source|status|depends on|owner))"
    r"[:：] *"
)
# Under these labels stands the requirement itself.
_STATEMENT_LABELS = ("ears", "description", "requirement", "statement")


@dataclass(slots=True)
class ItemPart:
    """Lines `first` up to `last`. `name` is a label, "#" and a subsection's title, an id, or OWN_TEXT."""

    name: str
    first: int
    last: int
    # The offset of the words after a label.
    start: int
    kind: str = "paragraph"


def parts_of(outline: Outline, definition: SpecItem) -> list[ItemPart]:
    """The parts under a heading, in order."""
    document = outline.document
    parts: list[ItemPart] = []
    for piece in _pieces(outline, definition):
        before = parts[-1] if parts else None
        if before and piece.first < before.last:
            continue
        if before and piece.name == OWN_TEXT and _continues(document, before, piece):
            before.last = piece.last
        else:
            parts.append(piece)
    return parts


def own_text(parts: list[ItemPart]) -> ItemPart | None:
    """Pick the part that holds a requirement's statement."""
    return next((part for part in parts if part.name in (OWN_TEXT, *_STATEMENT_LABELS)), None)


def _continues(document: Document, before: ItemPart, piece: ItemPart) -> bool:
    """Unlabelled text belongs to the label above it, unless that was a finished line such as a priority."""
    if before.kind in ("item", "other"):
        return False
    if before.name in (OWN_TEXT, *_STATEMENT_LABELS) or piece.kind != "paragraph":
        return True
    return not document.text[before.start : document.offsets[before.last]].strip()


def _pieces(outline: Outline, definition: SpecItem) -> Iterator[ItemPart]:
    document = outline.document
    for block in document.sections[definition.block]:
        start = document.offsets[block.first]
        if block.kind == "heading":
            yield ItemPart(
                f"#{ids.key(block.title)}", block.first, document.section_end(block), start, "other"
            )
        elif block.kind == "paragraph":
            yield from _paragraph_pieces(outline, block)
        elif block.kind == "list":
            for item in block.children:
                piece = _labelled(outline, item.first, document.after_marker(item.first), "item")
                piece.last = item.last
                yield piece
        elif block.kind in ("comment", "rule") or any(row.first in outline.starts for row in block.children):
            yield ItemPart(f"@{block.first}", block.first, block.last, start, "other")
        else:
            yield ItemPart(OWN_TEXT, block.first, block.last, start, "block")


def _paragraph_pieces(outline: Outline, block: Block) -> Iterator[ItemPart]:
    document = outline.document
    pieces: list[ItemPart] = []
    for line in range(block.first, block.last):
        piece = _labelled(outline, line, document.after_marker(line), "paragraph")
        if piece.name == OWN_TEXT and pieces:
            pieces[-1].last = max(pieces[-1].last, line + 1)
        else:
            pieces.append(piece)
    yield from pieces


def _labelled(outline: Outline, line: int, start: int, kind: str) -> ItemPart:
    document = outline.document
    if nested := outline.starts.get(line):
        return ItemPart(f"@{nested.id}", line, nested.last, start, "other")
    label = LABEL.match(document.text, start, document.offsets[line] + len(document.lines[line].rstrip()))
    if label and not (label["bold"] or "").endswith((".", "。")):
        return ItemPart(ids.key(label["bold"] or label["plain"]), line, line + 1, label.end(), kind)
    return ItemPart(OWN_TEXT, line, line + 1, document.offsets[line], "block" if kind == "item" else kind)


def statement(outline: Outline, definition: SpecItem) -> str:
    """The requirement's own text."""
    document = outline.document
    if definition.form != "heading":
        return document.text[slice(*definition.words)]
    part = own_text(parts_of(outline, definition))
    return document.text[part.start : document.offsets[part.last]].strip() if part else ""


def criteria_lists(outline: Outline, definition: SpecItem) -> list[Block]:
    """The lists under "Acceptance Criteria". In Kiro, every numbered list."""
    document = outline.document
    if definition.form != "heading":
        return []
    lists = []
    is_criteria = False
    end = next((inner.first for inner in definition.nested if inner.form == "heading"), definition.last)
    for block in document.sections[definition.block]:
        if block.first >= end:
            break
        if block.kind in ("heading", "paragraph"):
            lead = block.title or document.lines[block.last - 1].strip()
            if block.kind == "heading" or LABEL.match(lead):
                is_criteria = not lead.startswith("Scenario") and bool(ids.CRITERIA.search(lead[:60]))
        elif block.kind == "list" and (
            is_criteria or (definition.scheme == "numbered" and is_numbered(document, block))
        ):
            lists.append(block)
    return lists


def numbered_criteria(outline: Outline, definition: SpecItem) -> dict[int, Block]:
    """Criteria by the number that tasks cite."""
    items = [item for block in criteria_lists(outline, definition) for item in block.children]
    numbers = item_numbers(outline.document, [item.first for item in items])
    return dict(zip(numbers, items, strict=True))


def criterion_numbers(outline: Outline, definition: SpecItem) -> list[int]:
    """The numbers of the criteria that still stand. Criteria in a list with bullets have none."""
    document = outline.document
    if not all(is_numbered(document, block) for block in criteria_lists(outline, definition)):
        return []
    numbered = numbered_criteria(outline, definition)
    return [number for number, item in numbered.items() if item_text(document, item) != RETIRED]


def item_text(document: Document, item: Block) -> str:
    """Give the words of a list item on one line, without its marker."""
    return one_line(document.text[document.after_marker(item.first) : document.offsets[item.last]])


def criteria(outline: Outline, definition: SpecItem) -> list[str]:
    """Acceptance criteria, OpenSpec's scenarios, or the items nested in a list item."""
    document = outline.document
    if definition.form == "heading":
        items = [item for block in criteria_lists(outline, definition) for item in block.children]
        scenarios = [
            one_line(document.between(block.first, document.section_end(block)).lstrip("# "))
            for block in document.sections[definition.block]
            if definition.scheme == "named" and block.level == definition.block.level + 1
        ]
    else:
        children = definition.block.children if definition.form == "item" else []
        items, scenarios = [block for block in walk(children) if block.kind == "item"], []
    texts = (item_text(document, item) for item in items if item.first not in outline.starts)
    return [text for text in texts if text != RETIRED] + scenarios
