"""Find where one file defines its requirements, and tell a definition from a cross-reference."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from vcsdd.codebase.wording import wording_digest
from vcsdd.specs import clauses, ids, layout
from vcsdd.specs.document import LIST_MARKER, Block, Document, cell_spans, cells
from vcsdd.specs.obligation import is_success_criterion

_REFERRING_SECTION = re.compile(
    r"(?i)\b(?:coverage|traceab\w+|map|mapping|matrix|index|summary|checklist|tests?|qa|history|changes"
    r"|changelog|dependencies|references?|notes|questions)\b|対応表|履歴|トレーサビリティ"
)
_REFERRING_TABLE = re.compile(
    r"(?i)coverage map|traceability(?: matrix)?$|change ?log$|revision history|改訂履歴"
)
_STATEMENT_COLUMN = re.compile(rf"{ids.KEYWORD}|(?i:constraint|criterion|statement)")
_TEXT_COLUMN = re.compile(r"(?i)descri\w+|beschreibung|user story|説明|内容|描述")
_ON_CHECKING = re.compile(r"(?i)verif|validation|testing|acceptance|release|\bdone\b|検証|验证|验收")
_CHECKBOX = re.compile(r"\[[ xX~-]\]")
# Letters and a number with no dash between, as in CR2 and in MP3, unless the letters are usual in an id.
_LIKE_A_TECHNOLOGY = re.compile(r"(?!(?:NFR|[A-Z]R|RN?F|REQ|U[SC]|[AS]C)\d)([A-Z]+)(\d+).*")

DefinitionForm = Literal["heading", "item", "line", "row"]


@dataclass(slots=True, eq=False)
class SpecItem:
    """Lines `first` up to `last`. `words` are the offsets of the statement, unless this is a heading."""

    id: str
    scheme: ids.Scheme
    form: DefinitionForm
    first: int
    last: int
    block: Block
    words: tuple[int, int] = (0, 0)
    title: str = ""
    # Where an id opens several places, the lowest rank defines it and the others cite it.
    rank: int = 0
    # The heading of the summary, matrix or list of tests that it stands in, if any.
    referring: Block | None = None
    # The titles of the headings over it, outermost first, without the file's own title.
    headings: tuple[str, ...] = ()
    # Its id comes from its place in a bugfix or a story, and need not be written there.
    is_clause: bool = False
    parent: "SpecItem | None" = None
    nested: list["SpecItem"] = field(default_factory=list)


class Outline:
    """A document and its definitions, in order."""

    def __init__(self, document: Document) -> None:
        self.document = document
        found = _without_technologies(list(_candidates(document, ids.heading_opening)))
        # For a story, the line at which its tasks, notes and records begin.
        self.story_end: int | None = None
        # The ids of a bugfix's account of the defect, which may be cited but ask for nothing.
        self.defects: list[str] = []
        if not layout.is_main(document.path) and (heading := clauses.criteria_heading(document)):
            self.story_end = end = clauses.story_end(document, heading)
            criteria = [_clause(document, clause) for clause in clauses.story_criteria(document, heading)]
            found = _merged(criteria, [definition for definition in found if definition.first < end])
        elif clauses.is_bugfix(document) and not (found and layout.is_main(document.path)):
            asked, self.defects = clauses.bugfix_clauses(document)
            found = _merged(found, [_clause(document, clause) for clause in asked])
        if not found:
            numbered = _candidates(document, ids.any_numbered_opening)
            found = [
                definition for definition in numbered if _has_numbered_criteria(document, definition.block)
            ]
        self.definitions = _without_citations(document, found)
        self.by_key: dict[str, list[SpecItem]] = defaultdict(list)
        for definition in self.definitions:
            self.by_key[key_of(definition)].append(definition)
        self.by_key = dict(self.by_key)

    def text_of(self, definition: SpecItem) -> str:
        return self.document.between(definition.first, definition.last)

    def digest_of(self, definition: SpecItem) -> str:
        return wording_digest(".md", self.text_of(definition))

    def inside(self, outer: SpecItem) -> list[SpecItem]:
        """At any depth. Unlike `nested`, it also serves a section that has no id."""
        return [definition for definition in self.definitions if outer.first < definition.first < outer.last]

    @cached_property
    def starts(self) -> dict[int, SpecItem]:
        return {definition.first: definition for definition in self.definitions}

    @cached_property
    def sections_by_key(self) -> dict[str, list[SpecItem]]:
        """Every heading by its whole title, since an amendment may name a section that has no id."""
        sections = defaultdict(list)
        for heading in self.document.sections:
            last = self.document.section_end(heading)
            plain = SpecItem(heading.title, "section", "heading", heading.first, last, heading)
            bare = re.sub(r"^[\d.]+ | \*?\([^()]*\)\*?$", "", heading.title)
            for name in {ids.key(heading.title), ids.key(bare)}:
                sections[name].append(self.starts.get(heading.first, plain))
        return dict(sections)


@lru_cache(maxsize=8)
def outline_of(raw: str, path: Path) -> Outline:
    """Parse a spec file into its definitions.

    It is cached, since one run reads the same text to analyse it, to preview and to amend.
    """
    return Outline(Document(raw, path))


def key_of(definition: SpecItem) -> str:
    """Give the key by which a definition is looked up, however its id is spelled."""
    return ids.key(ids.split_number(definition.id)[1] if definition.scheme == "numbered" else definition.id)


def _candidates(document: Document, read: Callable[[str], ids.Opening | None]) -> Iterator[SpecItem]:
    above: list[tuple[Block, Block | None]] = []
    for index, block in enumerate(document.blocks):
        while block.kind == "heading" and above and above[-1][0].level >= block.level:
            above.pop()
        referring = above[-1][1] if above else None
        if block.kind == "heading":
            opening = read(block.title)
            found = [_heading(document, block, opening)] if opening else []
            refers = not opening and block.level > 1 and bool(_REFERRING_SECTION.search(block.title))
            above.append((block, referring or (block if refers else None)))
        elif block.kind == "table":
            is_index = bool(above) and _REFERRING_TABLE.search(above[-1][0].title)
            found = [] if is_index else list(_rows(document, block))
        elif block.kind == "paragraph":
            found = _lines(document, block, document.blocks[index + 1 : index + 2])
        else:
            found = list(_items(document, block))
        for definition in found:
            definition.referring = referring
            definition.headings = tuple(
                heading.title for heading, _ in above if heading.level > 1 and heading is not block
            )
            yield definition


def _heading(document: Document, block: Block, opening: ids.Opening) -> SpecItem:
    title = opening.id if opening.scheme == "named" else ids.title_after(block.title, opening)
    last = document.section_end(block)
    return SpecItem(opening.id, opening.scheme, "heading", block.first, last, block, title=title)


def _clause(document: Document, clause: clauses.Clause) -> SpecItem:
    form, block, first, _, text = clause.place
    found = SpecItem(clause.id, clause.scheme, form, first, clause.last, block, is_clause=True)
    if form == "heading":
        found.title = text[clause.words :]
    else:
        own = item_words(document, block) if form == "item" else None
        end = own[1] if own else _end_of(document, min(block.last, clause.last))
        found.words = (clause.words, max(clause.words, end))
    return found


def _merged(preferred: list[SpecItem], others: list[SpecItem]) -> list[SpecItem]:
    """In the order of the file. Where both begin on one line, the preferred one stands."""
    taken = {definition.first for definition in preferred}
    kept = (definition for definition in others if definition.first not in taken)
    return sorted([*preferred, *kept], key=lambda definition: definition.first)


def _items(document: Document, block: Block) -> Iterator[SpecItem]:
    for item in block.children:
        if item.kind == "item" and (words := item_words(document, item)):
            opening = ids.line_opening(document.text, *words)
            if opening:
                span = (opening.end, words[1])
                yield SpecItem(opening.id, "code", "item", item.first, item.last, item, span, rank=1)
        yield from _rows(document, item) if item.kind == "table" else _items(document, item)


def item_words(document: Document, item: Block) -> tuple[int, int] | None:
    """The offsets of a list item's first paragraph."""
    if not item.children or item.children[0].kind != "paragraph" or item.children[0].first != item.first:
        return None
    start = document.after_marker(item.first)
    return start, max(start, _end_of(document, item.children[0].last))


def _end_of(document: Document, last: int) -> int:
    """Trailing spaces are a line break, and stay outside the words."""
    return document.offsets[last - 1] + len(document.lines[last - 1].rstrip())


def _lines(document: Document, paragraph: Block, following: list[Block]) -> list[SpecItem]:
    """Bare lines. Within running prose, a line that happens to wrap before an id defines nothing."""
    found: list[SpecItem] = []
    may_open = True
    in_comment = False
    for line in range(paragraph.first, paragraph.last):
        text = document.lines[line].strip()
        start = document.offsets[line] + document.lines[line].index(text)
        end = max(start, _end_of(document, line + 1))
        opening = ids.line_opening(document.text, start, end) if may_open and not in_comment else None
        if text.startswith("|") and not in_comment:
            found += _row(document, paragraph, line, None)
        elif opening and (opening.is_punctuated or text.startswith("**")) and not LIST_MARKER.match(text):
            words = (opening.end, end)
            found.append(SpecItem(opening.id, "code", "line", line, line + 1, paragraph, words, rank=1))
        elif found and found[-1].form == "line" and found[-1].last == line and not text.startswith("</"):
            found[-1].last, found[-1].words = line + 1, (found[-1].words[0], end)
        may_open = bool(found) or text.endswith((":", "：", "**", ">"))
        if "<!--" in text or "-->" in text:
            in_comment = text.rfind("<!--") > text.rfind("-->") and "`" not in text
    if found and found[-1].form == "line" and following and following[0].kind == "list":
        is_led_into = document.text[found[-1].words[1] - 1] in ":：" or following[0].first == found[-1].last
        if is_led_into:
            found[-1].last = following[0].last
    return found


def _rows(document: Document, table: Block) -> Iterator[SpecItem]:
    header = [cell.strip("* ") for cell in cells(document.lines[table.first])]
    stating = [index for index, name in enumerate(header) if index and _STATEMENT_COLUMN.fullmatch(name)]
    describing = [index for index, name in enumerate(header) if index and _TEXT_COLUMN.fullmatch(name)]
    rows = [
        row.first for row in table.children[1:] if ids.cell_id([*cells(document.lines[row.first]), ""][0])
    ]
    column = next(iter(stating + describing), None) or _wordiest_column(document, rows)
    for line in rows:
        for definition in _row(document, table, line, column):
            definition.rank = 1 if stating else 2
            yield definition


def _wordiest_column(document: Document, rows: list[int]) -> int | None:
    widths: Counter[int] = Counter()
    for line in rows:
        widths.update(dict(enumerate(map(len, cells(document.lines[line])[1:]), 1)))
    return max(widths, key=widths.__getitem__, default=None)


def _row(document: Document, table: Block, line: int, column: int | None) -> list[SpecItem]:
    row = document.lines[line]
    spans = cell_spans(row)
    found = len(spans) > 1 and ids.cell_id(row[slice(*spans[0])])
    if not found:
        return []
    named = column is not None and column < len(spans)
    start, end = spans[column or 0] if named else max(spans[1:], key=lambda span: span[1] - span[0])
    words = (document.offsets[line] + start, document.offsets[line] + end)
    return [SpecItem(found, "code", "row", line, line + 1, table, words, rank=2)]


def _has_numbered_criteria(document: Document, heading: Block) -> bool:
    body = document.sections[heading]
    return any(
        title.kind == "heading" and title.level == heading.level + 1 and is_numbered(document, after)
        for title, after in pairwise(body)
    )


def is_numbered(document: Document, block: Block) -> bool:
    """Tell whether a block is a numbered list."""
    return block.kind == "list" and document.lines[block.first].lstrip()[:1].isdigit()


def _without_technologies(found: list[SpecItem]) -> list[SpecItem]:
    """FIDO2 and ARM64 look like ids, but ids come in a series: one that starts at 1, or has three members."""
    suspects = {
        definition: parts
        for definition in found
        if definition.scheme == "code" and (parts := _LIKE_A_TECHNOLOGY.fullmatch(definition.id))
    }
    members = Counter(letters for letters, _ in {parts.groups() for parts in suspects.values()})
    series = {
        letters
        for letters, number in (parts.groups() for parts in suspects.values())
        if number == "1" or number.startswith("0") or members[letters] >= 3
    }
    return [
        definition for definition in found if definition not in suspects or suspects[definition][1] in series
    ]


def _without_citations(document: Document, found: list[SpecItem]) -> list[SpecItem]:
    _nest(found)
    rivals = defaultdict(list)
    for definition in found:
        rivals[key_of(definition)].append(definition)
    citing: set[SpecItem] = set()
    for group in (group for group in rivals.values() if len(group) > 1):
        best = min(_standing(definition) for definition in group)
        winners = [definition for definition in group if _standing(definition) == best]
        parents = {winner.parent for winner in winners}
        # A label such as AC1, which each requirement counts afresh, belongs to its parent's text.
        is_local = None not in parents and len(parents) > 1 and winners[0].form != "heading"
        signs = {winner: _signs_of_a_checklist(document, winner) for winner in winners}
        # A checklist comes after what it restates.
        kept = [winner for winner in winners if signs[winner] <= signs[winners[0]]]
        citing.update(set(group).difference([] if is_local else kept))
    # A table or a summary that mostly cites is an index, and its other entries define nothing either.
    balance: Counter[tuple[Block, str]] = Counter()
    for definition in found:
        if index := _possible_index(definition):
            balance[index] += 1 if definition in citing else -1
    indexes = {index for index, lead in balance.items() if lead >= 0}
    defining = [
        definition
        for definition in found
        if definition not in citing and _possible_index(definition) not in indexes
    ]
    _nest(defining)
    return defining


def _possible_index(definition: SpecItem) -> tuple[Block, str] | None:
    if definition.form == "row":
        return definition.block, ""
    return (definition.referring, ids.split_number(definition.id)[0]) if definition.referring else None


def _standing(definition: SpecItem) -> tuple[bool, bool, int]:
    """A list item within one requirement that opens with another's id refers to it."""
    is_inside = definition.form != "heading" and definition.parent is not None
    return definition.referring is not None, is_inside, definition.rank


def _signs_of_a_checklist(document: Document, definition: SpecItem) -> int:
    """Between places that stand equal, the one that looks more like a checklist only restates the id."""
    if definition.form == "heading" or is_success_criterion(definition.id):
        return 0
    has_box = bool(_CHECKBOX.match(document.text, document.after_marker(definition.first)))
    is_on_checking = any(map(_ON_CHECKING.search, definition.headings[-1:]))
    is_among_requirements = any(re.search(ids.KEYWORD, title) for title in definition.headings)
    return has_box + is_on_checking + (not is_among_requirements)


def _nest(definitions: list[SpecItem]) -> None:
    around: list[SpecItem] = []
    for definition in definitions:
        while around and around[-1].last <= definition.first:
            around.pop()
        definition.parent, definition.nested = (around[-1] if around else None), []
        if around:
            around[-1].nested.append(definition)
        around.append(definition)
