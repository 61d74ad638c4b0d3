"""Work out the edit that adds text to a requirement or a section that is already there."""

import re

from vcsdd.pipeline.text import one_line
from vcsdd.specs.content import AmendmentContent, as_cell, at_level, hanging, is_question
from vcsdd.specs.document import LIST_MARKER, Block, Document
from vcsdd.specs.outline import Outline, SpecItem
from vcsdd.specs.parts import criteria_lists
from vcsdd.specs.rewrite import in_cell, item_indent
from vcsdd.specs.splice import Edit, after_line, set_apart

OPEN_QUESTIONS = "Open Questions"
_BOX = re.compile(r"\[[ xX~-]\] +")


def appending(outline: Outline, target: SpecItem, content: AmendmentContent) -> Edit:
    """Plan the edit that adds content to a requirement or a section."""
    document = outline.document
    if target.form == "row":
        edit = in_cell(document, target.words[1], target.words[1], content.text)
        return Edit(edit.start, edit.end, f" {edit.text}")
    if target.form != "heading":
        return _to_item(document, target, content.text)
    if content.form == "heading":
        return set_apart(document, target.last, at_level(content.text, target.block.level + 1))
    body = document.sections[target.block]
    own = body[: next((at for at, block in enumerate(body) if block.kind == "heading"), len(body))]
    while own and own[-1].kind in ("rule", "comment"):
        own.pop()
    is_items = bool(LIST_MARKER.match(content.text))
    if target.scheme == "section":
        lists = [block for block in own[-1:] if block.kind == "list"]
    elif is_items or (target.scheme == "numbered" and not is_question(content.text)):
        lists = criteria_lists(outline, target) or [b for b in own[-1:] if b.kind == "list" and is_items]
    else:
        lists = []
    if lists:
        return to_list(document, lists[-1], content.text)
    return set_apart(document, (own or [target.block])[-1].last, content.text)


def already_holds(outline: Outline, target: SpecItem, text: str) -> bool:
    """Whether an earlier add of this text is there, whatever marker or indentation it was given."""
    if target.form == "row":
        return f" {as_cell(text)} " in f" {outline.document.text[slice(*target.words)]} "
    if is_question(text):
        offsets = outline.document.offsets
        return outline.document.text.find(text, offsets[target.first], offsets[target.last]) >= 0
    return _bare_lines(text) in _bare_lines(outline.text_of(target))


def _bare_lines(text: str) -> str:
    lines = (one_line(_without_marker(line).lstrip("#")) for line in text.split("\n"))
    return "".join(f"\n{line}" for line in lines if line) + "\n"


def _without_marker(line: str) -> str:
    marker = LIST_MARKER.match(line)
    box = marker and _BOX.match(line, marker.end())
    return line[box.end() if box else marker.end() if marker else 0 :]


def _to_item(document: Document, target: SpecItem, text: str) -> Edit:
    indent = item_indent(document, target)
    children = target.block.children if target.form == "item" else []
    if LIST_MARKER.match(text) and children and children[-1].kind == "list":
        return to_list(document, children[-1], text)
    if target.form == "line":
        text = re.sub(r"\n\s*\n", "\n", text)
    line = target.last - 1 if LIST_MARKER.match(text) else document.line_at(target.words[1])
    return after_line(document, line, " " * indent + hanging(text, indent))


def to_list(document: Document, block: Block, text: str) -> Edit:
    """The text as further items of a list, with its marker, its next numbers and its spacing."""
    items = re.split(r"\n+(?=(?:[-*+]|\d{1,9}[.)]) )", text) if LIST_MARKER.match(text) else [text]
    last = block.children[-1]
    gap = "\n" if len(block.children) > 1 and document.is_blank(last.first - 1) else ""
    lines = []
    for step, item in enumerate(items, 1):
        marker = next_marker(document, last, step)
        box = "[ ] " if _BOX.match(document.text, document.after_marker(last.first)) else ""
        own = LIST_MARKER.match(item)
        words = item[own.end() :].replace("\n" + " " * own.end(), "\n") if own else item
        box = "" if _BOX.match(words) else box
        lines.append(gap + marker + box + hanging(words, len(marker.expandtabs(4))))
    return after_line(document, block.last - 1, "\n".join(lines))


def next_marker(document: Document, item: Block, step: int = 1) -> str:
    """Write the marker for a list item that comes `step` places after this one."""
    marker = document.text[document.offsets[item.first] : document.after_marker(item.first)]
    marker = marker if marker[-1:].isspace() else f"{marker} "
    return re.sub(r"\d+", lambda number: str(int(number[0]) + step), marker)


def open_questions_section(outline: Outline, content: AmendmentContent) -> Edit:
    """Plan the edit that gives a file its section of open questions."""
    document = outline.document
    level = min(
        [2, *(definition.block.level for definition in outline.definitions if definition.form == "heading")]
    )
    text = content.text
    if content.form == "heading" and content.heading.casefold() == OPEN_QUESTIONS.casefold():
        text = content.body
    if not LIST_MARKER.match(text):
        text = f"- {hanging(text, 2)}"
    return set_apart(document, len(document.lines), f"{'#' * level} {OPEN_QUESTIONS}\n\n{text}")
