"""Work out the edit that adds a new requirement: beside its siblings, and in their style."""

import re

from vcsdd.pipeline.errors import InputError
from vcsdd.specs import ids, openspec
from vcsdd.specs.append import next_marker
from vcsdd.specs.clauses import without_number
from vcsdd.specs.content import AmendmentContent, as_cell, as_row, at_level, hanging
from vcsdd.specs.document import Document, cell_spans
from vcsdd.specs.outline import Outline, SpecItem
from vcsdd.specs.splice import Edit, after_line, set_apart

_PLAIN_AFTER_ID = re.compile(r"[*_`\]]{0,4}[ \xa0]{0,3}(?:[:：—–.]|--?)?[*_`]{0,4}\s*")


def new_requirement(outline: Outline, name: str, content: AmendmentContent, near: SpecItem | None) -> Edit:
    """Plan the edit that adds a requirement in the style of those around it.

    `near` is the requirement or section that the amendment named, when that is not the new id.
    """
    document = outline.document
    candidates = outline.definitions
    near = near or _section_of_change(outline)
    if near and near.scheme == "section":
        candidates = outline.inside(near)
    elif near and ids.split_number(near.id)[0] == ids.split_number(name)[0]:
        candidates = [near]
    if not candidates:
        return _first_of_its_kind(document, name, content, near)
    sibling, goes_before = _nearest(candidates, name)
    if sibling.form == "heading":
        text = _heading(sibling, name, content)
    elif not content.words:
        raise InputError(f"The content gives {name} no text.", "Give the requirement's words.")
    else:
        text = (_row if sibling.form == "row" else _line)(document, sibling, name, content)
    gap = _gap(outline, sibling)
    if goes_before:
        return Edit(document.offsets[sibling.first], document.offsets[sibling.first], f"{text}\n{gap}")
    runs_on = sibling.form == "heading" and not document.is_blank(sibling.last)
    return after_line(document, sibling.last - 1, gap + text + "\n" * runs_on)


def _section_of_change(outline: Outline) -> SpecItem | None:
    """In an OpenSpec change, the section that a requirement stands in says what becomes of it."""
    if fitting := openspec.section(outline, "ADDED") or openspec.section(outline, "MODIFIED"):
        return fitting
    if openspec.section(outline, "REMOVED") or openspec.section(outline, "RENAMED"):
        problem = f"{outline.document.path.name} has no section for new requirements."
        raise InputError(problem, "Give it the heading `## ADDED Requirements`.")
    return None


def _first_of_its_kind(
    document: Document, name: str, content: AmendmentContent, section: SpecItem | None
) -> Edit:
    level = min(6, section.block.level + 1) if section else 2
    if content.form == "heading" and content.id:
        text = at_level(content.text, level)
    else:
        text = content.text if content.form == "item" else f"{'#' * level} {name}\n\n{content.body}"
    return set_apart(document, section.last if section else len(document.lines), text)


def _nearest(candidates: list[SpecItem], name: str) -> tuple[SpecItem, bool]:
    """The sibling to follow or, for a number below them all, the one to precede."""
    prefix, number = ids.split_number(name)
    family = [
        candidate for candidate in candidates if ids.key(ids.split_number(candidate.id)[0]) == ids.key(prefix)
    ]
    if not family or not number or any(definition.scheme == "named" for definition in family):
        outermost = [candidate for candidate in candidates if candidate.parent is None] or candidates
        # A mention in a summary or a checklist is no place for a new requirement.
        return ([definition for definition in outermost if not definition.referring] or outermost)[-1], False
    wanted = _order(name)
    earlier = [definition for definition in family if _order(definition.id) < wanted]
    if not earlier:
        return family[0], True
    sibling = max(earlier, key=lambda definition: _order(definition.id))
    # FR-3 follows FR-2, and not the FR-2.1 that is nested in it.
    while sibling.parent and sibling.parent in family and _order(sibling.parent.id)[0] != wanted[0]:
        sibling = sibling.parent
    return sibling, False


def _order(name: str) -> tuple[int, ...]:
    """(2, 1, 0) for FR-2.1, and (2, 98) for FR-2b."""
    number = ids.split_number(name)[1]
    letter = ord(number[-1].lower()) if number[-1:].isalpha() else 0
    return (*map(int, re.findall(r"\d+", number)), letter)


def _gap(outline: Outline, sibling: SpecItem) -> str:
    """The lines that stand between siblings: none, a blank one, or a rule."""
    document = outline.document
    peers = [
        definition
        for definition in outline.definitions
        if (definition.form, definition.parent) == (sibling.form, sibling.parent)
        and definition is not sibling
    ]
    before = [(peer.last, sibling.first) for peer in peers if peer.last <= sibling.first][-1:]
    after = [(sibling.last, peer.first) for peer in peers if peer.first >= sibling.last][:1]
    for first, last in [] if sibling.form == "row" else before + after:
        between = "".join(f"{line}\n" for line in document.lines[first:last])
        if not between.strip("\n") or (
            sibling.form == "heading" and re.fullmatch(r"\n+[-*_]{3,}\n+", between)
        ):
            return between
    return "\n" if sibling.form in ("heading", "line") else ""


def _heading(sibling: SpecItem, name: str, content: AmendmentContent) -> str:
    level, title = sibling.block.level, sibling.block.title
    if content.form == "heading" and content.id:
        return at_level(content.text, level)
    opening = ids.heading_opening(name)
    if sibling.scheme == "named" and not opening:
        name = title[: title.rindex(sibling.id)] + name
    elif sibling.scheme == "numbered" and (ids.key(name).isdigit() or not opening):
        name = ids.split_number(sibling.id)[0] + ids.split_number(name)[1]
    elif name.startswith("US") and not title.startswith("US") and sibling.id.startswith("US"):
        name = ids.story_word(title) + name[2:]
    body = content.body if content.id else content.text
    if content.form == "heading":
        if not re.match(r"(?i)scenario|accept", content.heading):
            separator = re.search(rf"{re.escape(sibling.id)}( ?[:：—–-] ?)", title)
            rest = at_level(content.text, level).partition("\n")[2]
            return (
                f"{'#' * level} {name}{separator[1] if separator else ': '}{content.heading}\n{rest}".rstrip()
            )
        body = at_level(body, level + 1)
    return f"{'#' * level} {name}\n\n{body}".rstrip()


def _line(document: Document, sibling: SpecItem, name: str, content: AmendmentContent) -> str:
    marker = next_marker(document, sibling.block) if sibling.form == "item" else ""
    before, _, after = document.text[document.after_marker(sibling.first) : sibling.words[0]].partition(
        sibling.id
    )
    before = re.sub(r"<a .*</a> *|[☀-➿🌀-🫿]\ufe0f? *", "", re.sub(r"^\[[xX~-]\]", "[ ]", before))
    words = content.words if content.id else content.text
    if sibling.is_clause and not after:
        # Only the number is written, if even that is.
        before = before.replace(ids.split_number(sibling.id)[1], ids.split_number(name)[1])
        name, words = "", without_number(words, name)
    elif not _PLAIN_AFTER_ID.fullmatch(after) or (before + after).count("**") % 2 or not after.strip():
        # The sibling's own tags and title are not part of the style.
        after = before[len(before.rstrip("*_`[")) :][::-1].replace("[", "]") + ": "
    after += "" if after[-1:] in " ：" else " "
    if sibling.form == "line":
        words = re.sub(r"\n\s*\n", "\n", words)
    return marker + hanging(before + name + after + words, len(marker.expandtabs(4)))


def _row(document: Document, sibling: SpecItem, name: str, content: AmendmentContent) -> str:
    row = document.lines[sibling.first]
    if content.form == "row":
        return as_row(content, row)
    spans = cell_spans(row)
    column = [start for start, _ in spans].index(sibling.words[0] - document.offsets[sibling.first])
    emphasis = re.findall(r"^[*`]*", row[slice(*spans[0])])[0]
    cells = [emphasis + name + emphasis[::-1], *[""] * (len(spans) - 1)]
    cells[column] = as_cell(content.words if content.id else content.text)
    return f"{row[: len(row) - len(row.lstrip())]}| {' | '.join(cells)} |"
