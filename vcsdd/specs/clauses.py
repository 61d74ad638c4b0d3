"""Requirements that have only a number, or a place in a list: a Kiro bugfix's clauses, a story's criteria."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from vcsdd.specs import ids
from vcsdd.specs.document import Block, Document, item_numbers

# Kiro numbers the three parts of a bugfix in this order. The first only describes what is wrong.
_BUGFIX_PARTS = {
    "1": re.compile(r"(?i)current behaviou?r|\(defect"),
    "2": re.compile(r"(?i)expected behaviou?r|\(correct"),
    "3": re.compile(r"(?i)unchanged behaviou?r|regression prevention"),
}
_DEFECT = "1"
_BUGFIX_NUMBER = re.compile(r"\**(?P<number>\d{1,3}(?:\.\d{1,3}){1,2})(?:[.:)]?\**[.:]?\s+)")
_EARS = re.compile(r"\W*(?:WHEN|IF|WHILE|WHERE)\b|.*\bSHALL\b.*[^:]$")
_CRITERION_ID = re.compile(
    r"(?:\[[ xX]\] +)?\**AC(?P<dash>-?)[ #]{0,2}(?P<number>\d{1,3}(?:\.\d{1,3}){0,2}[a-z]?)\b[*\s:：.—–-]*"
)
_GIVEN = re.compile(r"(?i)\W*given\b")
_GOES_ON = re.compile(r"(?i)\W*(?:given|when|then|and|but)\b")


class Place(NamedTuple):
    """Where a clause may begin. `start` is the offset of the line's own words."""

    form: Literal["heading", "item", "line"]
    block: Block
    line: int
    start: int
    text: str


class Clause(NamedTuple):
    """`words` is the offset at which its statement begins, and `last` the line after its end."""

    id: str
    scheme: ids.Scheme
    place: Place
    words: int
    last: int


def is_bugfix(document: Document) -> bool:
    """Whether it has the name or the parts of Kiro's bugfix.md."""
    parts = {_part_of(heading) for heading in document.sections}
    return document.path.stem.lower() == "bugfix" or parts >= _BUGFIX_PARTS.keys()


def bugfix_clauses(document: Document) -> tuple[list[Clause], list[str]]:
    """The clauses that ask for something, and the ids of those that describe the defect."""
    by_part: dict[str | None, list[Place]] = {}
    part, level = None, 0
    for place in _places(document, document.blocks):
        if place.form != "heading":
            by_part.setdefault(part, []).append(place)
        elif _part_of(place.block) or place.block.level <= level:
            part, level = _part_of(place.block), place.block.level
    asked, defects = [], []
    for part, places in by_part.items():
        for number, place, words in _numbered(places) or (_counted(document, places, part) if part else ()):
            # Under a heading in another language, the number alone tells the part.
            own_part = part or number.partition(".")[0]
            if own_part == _DEFECT:
                defects.append(f"Requirement {number}")
            elif own_part in _BUGFIX_PARTS:
                asked.append(Clause(f"Requirement {number}", "numbered", place, words, 0))
    return _with_ends(document, asked), defects


def criteria_heading(document: Document) -> Block | None:
    """The heading over a story's acceptance criteria. Any other document has none."""
    headings = [heading for heading in document.sections if heading.level < 3]
    is_story = any(ids.STORY_TITLE.match(heading.title) for heading in headings[:1]) or any(
        (heading.level, heading.title.lower()) == (2, "story") for heading in headings
    )
    found = [heading for heading in headings[1:] if ids.CRITERIA.search(heading.title)]
    # A list of stories, each with criteria of its own, is an epic.
    is_epic = any(ids.STORY_TITLE.match(heading.title) for heading in headings[1:])
    return found[0] if is_story and found and not is_epic else None


def story_end(document: Document, criteria: Block) -> int:
    """The line at which a story stops asking, and goes on to its tasks, notes and records."""
    later = (heading for heading in document.sections if heading.first >= document.section_end(criteria))
    working = (
        heading.first
        for heading in later
        if heading.level <= criteria.level and not re.search(ids.KEYWORD, heading.title)
    )
    return next(working, len(document.lines))


def story_criteria(document: Document, heading: Block) -> list[Clause]:
    """By their own ids, or else as AC1, AC2 and so on, which is how a story's tasks cite them."""
    places = list(_places(document, document.sections[heading]))
    items = [place for place in places if place.form == "item"]
    numbered = [place for place in items if document.lines[place.line].lstrip()[:1].isdigit()]
    named = {
        place: Clause(f"AC{found['dash']}{found['number']}", "code", place, place.start + found.end(), 0)
        for place in places
        if (found := _CRITERION_ID.match(place.text))
    }
    if named and not (named.keys() < set(numbered)):
        return _with_ends(document, list(named.values()))
    scenarios = [place for place in places if place.form == "line" and _GIVEN.match(place.text)]
    chosen = numbered or scenarios or items or [place for place in places if place.form == "heading"]
    numbers = item_numbers(document, [place.line for place in chosen])
    counted = (
        named.get(place) or Clause(f"AC{number}", "code", place, place.start, 0)
        for number, place in zip(numbers, chosen, strict=True)
    )
    return _with_ends(document, list(counted))


def without_number(text: str, clause_id: str) -> str:
    """New words for a clause, less the number with which they may repeat its own."""
    number = re.escape(ids.split_number(clause_id)[1])
    return re.sub(rf"^\**{number}(?:[.:)]\**|(?<=\.\d)\**|(?<=\.\d\d)\**) +", "", text)


def _part_of(heading: Block) -> str | None:
    return next((part for part, title in _BUGFIX_PARTS.items() if title.search(heading.title)), None)


def _places(document: Document, blocks: list[Block]) -> Iterator[Place]:
    for block in blocks:
        if block.kind == "heading":
            yield Place("heading", block, block.first, 0, block.title)
        elif block.kind == "list":
            yield from (_place(document, "item", item, item.first) for item in block.children)
        elif block.kind == "paragraph":
            yield from (_place(document, "line", block, line) for line in range(block.first, block.last))


def _place(document: Document, form: Literal["item", "line"], block: Block, line: int) -> Place:
    start = document.after_marker(line)
    return Place(form, block, line, start, document.text[start : document.offsets[line + 1]].rstrip())


def _numbered(places: list[Place]) -> list[tuple[str, Place, int]]:
    """A number in the middle of a wrapped sentence, as in "1.5 seconds", opens no clause."""
    return [
        (found["number"], place, place.start + found.end())
        for place in places
        if (found := _BUGFIX_NUMBER.match(place.text))
        and (place.line == place.block.first or not place.text[found.end() :][:1].islower())
    ]


def _counted(document: Document, places: list[Place], part: str) -> list[tuple[str, Place, int]]:
    """Clauses without numbers get those that Kiro would have given them."""
    sentences = [
        place
        for place in places
        if place.form == "line" and place.line == place.block.first and _EARS.match(place.text)
    ]
    chosen = sentences or [place for place in places if place.form == "item"]
    numbers = item_numbers(document, [place.line for place in chosen])
    return [(f"{part}.{number}", place, place.start) for number, place in zip(numbers, chosen, strict=True)]


def _with_ends(document: Document, clauses: list[Clause]) -> list[Clause]:
    clauses = sorted(clauses, key=lambda clause: clause.place.line)
    limits = [*(clause.place.line for clause in clauses[1:]), len(document.lines)]
    positions = {block: position for position, block in enumerate(document.blocks)}
    ended = []
    for clause, limit in zip(clauses, limits, strict=False):
        block = clause.place.block
        last = document.section_end(block) if clause.place.form == "heading" else min(block.last, limit)
        if clause.place.form == "line":
            # A bare line takes in the steps, lists and code that follow it.
            for position in range(positions[block] + 1, len(document.blocks)):
                following = document.blocks[position]
                is_step = following.kind == "paragraph" and _GOES_ON.match(document.lines[following.first])
                if following.last > limit or not (is_step or following.kind in ("list", "code", "table")):
                    break
                last = following.last
        ended.append(clause._replace(last=last))
    return ended
