"""Findings written in Markdown: as a whole file, a section, a list item or a table row."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from vcsdd.reviews.reading.entries import Entry, entry_of, with_other_keys
from vcsdd.reviews.reading.outline import Section, cells_of, label_of
from vcsdd.reviews.reading.verdicts import SEPARATORS, TAG, lead_of
from vcsdd.reviews.reading.words import (
    FINDING,
    Fields,
    is_audit,
    is_closed,
    is_still_open,
    severity_of,
    severity_of_group,
    text_of,
)

_SURELY_A_FINDING = re.compile(r"(?i:find)|F-?\d")
# Ids that reviews discuss, but that name something else.
_OTHER_ID = re.compile(r"(?:REQ|N?FR|PROP|CRIT|BEAD|EC|AC|TEST|UTF|SHA)(?![A-Z])")
_FOLLOW_UP = re.compile(r"(?:resolution|disposition|follow-up|re-?check)\b|(?:status|verification)$", re.I)
_SEVERAL_LABELS = re.compile(r" [|·/] (?=\*\*)|, (?=\*\*)| [|·] ")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) ")
_LEAD_IN = re.compile(r"\*\*|(?i:finding #?|find-)\d{1,6} ?[:：(\[]")
_NOUN = r"(?:finding|issue|problem|blocker|concern|defect)s?\b"
# "Critical: 2" and "No major findings" count findings, but "No timeout is set" is one.
_TALLY = re.compile(
    rf"\W*(?:(?:{_NOUN}|count|total)\W+)?(?:\d+(?:$| ?[^\w ]| of | (?:\w+ )?{_NOUN})|none\b|n/a|なし"
    rf"|no(?:\W*$| (?:\S+ ){{0,3}}{_NOUN}))",
    re.IGNORECASE,
)
_ONLY_FINDINGS = re.compile(
    rf"[\W\d]*(?:(?:new|open|key|detailed) )?(?:{_NOUN}|指摘(?:事項)?)[\W\d]*", re.IGNORECASE
)
_NAMES_FINDINGS = re.compile(r"finding|issues|指摘", re.IGNORECASE)
_NUMBERED_OR_TAGGED = re.compile(r"\d{1,3}(?:[.)]|\.\d{1,3}) |\[")
_TICKED = re.compile(r"\W*(?:yes\b|true\b|[✅✓✔☑]|\[x\])", re.IGNORECASE)
_ONE_PARAGRAPH_FIELDS = ("place", "target", "reference", "requirements", "resolution")
_ONE_LINE_FIELDS = (
    "id",
    "title",
    "severity",
    "category",
    "dimension",
    "route",
    "lines",
    "status",
    "letterhead",
)


def single_finding(front_matter: dict[Any, Any], document: Section, file: str, stem: str) -> Entry:
    """A file that is one finding."""
    title = next((first for first in document.children[:1] if not FINDING.field(first.heading)), None)
    lead = lead_of(title.heading) if title else {}
    if title and "id" in lead and not is_finding_id(lead["id"][0]) and lead["id"] != [stem]:
        lead = {"title": [title.heading]}
    return entry_of({**_fields(lead, document, title), **with_other_keys(front_matter)}, file, stem)


class Listed(NamedTuple):
    """Findings with a section each, rows under a heading that names findings, and rows anywhere else."""

    sections: list[Entry]
    rows: list[Entry]
    stray_rows: list[Entry]


def listed_findings(document: Section, file: str, is_findings_file: bool) -> Listed:
    """The findings of a document that holds several."""
    listed = Listed([], [], [])
    last_number: tuple[int, ...] = ()

    def visit(section: Section, among_findings: bool, in_audit: bool, group: Fields) -> None:
        nonlocal last_number
        number = _number_of(section)
        # Numbering that runs on from a finding's is more of the same list, under whatever heading.
        is_listed = "severity" in group or () < last_number < number
        lead = _lead_of_finding(section, among_findings, is_listed)
        if lead and (not in_audit or _is_rated(section)):
            last_number = number
            listed.sections.append(entry_of({**group, **_fields(lead, section, section)}, file))
            return
        rating = severity_of_group(TAG.sub("", section.heading))
        closed = _closing_tag(section.heading) if rating else {}
        if section.looks_back and not closed:
            return
        if section.level > 1:
            among_findings |= bool(_NAMES_FINDINGS.search(section.heading))
            in_audit |= is_audit(section.heading)
            if rating or severity_of(section.heading):
                group = {"severity": [rating or section.heading], **closed}
        is_list = bool(rating or _ONLY_FINDINGS.fullmatch(section.heading))
        rows = [] if in_audit else list(_rows(section))
        has_numbered_items = any(line[0].isdigit() and _LIST_ITEM.match(line) for line in section.prose)
        words = {"id", "description", "title"} if has_numbered_items else {"id", "description"}
        for row in rows:
            if among_findings or is_list or "route" in row:
                listed.rows.append(entry_of({**group, **row}, file))
            elif row.keys() & {"severity", "category"} and row.keys() & words:
                listed.stray_rows.append(entry_of(row, file))
        if is_list and not rows and not in_audit:
            listed.stray_rows.extend(entry_of({**group, **row}, file) for row in _unmarked(section))
        for child in section.children:
            visit(child, among_findings, in_audit, group)

    visit(document, is_findings_file, False, {})
    return listed


def still_open(document: Section, file: str) -> Iterator[Entry]:
    """The earlier findings that it reports as not resolved."""
    for section in (section for section in document.walk() if section.looks_back):
        for line in (section.heading, *section.prose):
            *opening, ending = cells_of(line) or [line]
            lead = lead_of(" ".join([*opening, ending]))
            if (
                "id" in lead
                and is_finding_id(lead["id"][0])
                and is_still_open(ending)
                and not _is_follow_up(lead)
            ):
                yield entry_of(_fields(lead, section, section) if line is section.heading else lead, file)


def applied_ids(document: Section) -> Iterator[str]:
    """The ids that a row or a list item marks as fixed, other than in a report on an earlier round."""
    for section in document.walk():
        if section.looks_back and TAG.sub("", section.heading).strip().lower() != "resolution":
            continue
        for line in section.prose:
            first, *others = cells_of(line) or [line]
            lead = lead_of(first) if others or _LIST_ITEM.match(line) else {}
            if "id" in lead and any(map(is_closed, others or lead.get("title", []))):
                yield lead["id"][0]


def is_finding_id(id: str) -> bool:
    """Whether an id such as FIND-001 or F-3 can only be a finding's."""
    return _SURELY_A_FINDING.match(id) is not None


def _lead_of_finding(section: Section, among_findings: bool, is_listed: bool) -> Fields | None:
    """What the heading says, if the section is a finding of this round."""
    lead = lead_of(section.heading)
    is_rated = _is_rated(section)
    id = lead.get("id", [""])[0]
    if id and is_listed and not _OTHER_ID.match(id) and (closed := _closing_tag(section.heading)):
        return {
            **lead,
            **closed,
            "title": [TAG.sub("", section.heading, 1).replace(id, "", 1).strip(SEPARATORS)],
        }
    if _is_follow_up(lead):
        # Written out in full, it is this round's all the same: perhaps resolved since, or raised again.
        return lead if is_rated and id else None
    if id and not _OTHER_ID.match(id):
        is_placed = among_findings or is_listed
        return lead if is_rated or is_placed or "severity" in lead or is_finding_id(id) else None
    is_numbered = bool(_NUMBERED_OR_TAGGED.match(section.heading))
    is_rated |= "severity" in lead and bool(id or is_numbered)
    is_rated |= is_numbered and is_listed and not section.looks_back
    is_group = section.level < 2 or any("id" in lead_of(child.heading) for child in section.children)
    if not is_rated or is_group:
        return None
    return (
        {"title": [section.heading], **{name: lead[name] for name in lead.keys() & {"severity"}}}
        if id
        else lead
    )


def _closing_tag(heading: str) -> Fields:
    """The status in a heading such as "Critical issues (fixed)" or "WR-01 [RESOLVED]: ..."."""
    tags = [tag for tag in TAG.findall(heading) if is_closed(tag)]
    return {"status": tags} if tags else {}


def _number_of(section: Section) -> tuple[int, ...]:
    """(2, 1) for a subsection headed "2.1 Title"."""
    found = _NUMBERED_OR_TAGGED.match(section.heading) if section.level > 2 else None
    return tuple(map(int, re.findall(r"\d+", found[0]))) if found else ()


def _is_rated(section: Section) -> bool:
    labels = filter(None, map(label_of, section.prose))
    return any(FINDING.field(label.name) == "severity" and severity_of(label.value) for label in labels)


def _is_follow_up(lead: Fields) -> bool:
    """`FIND-001 Resolution Audit` and `FIND-001 (high) — RESOLVED` are about an old finding."""
    title = lead.get("title", [""])[0]
    last_part = re.split(r"[—–:→(]| - ", title)[-1]
    return bool(_FOLLOW_UP.match(title)) or is_closed(title) or is_closed(last_part.strip(" *)"))


def _fields(lead: Fields, section: Section, title: Section | None) -> Fields:
    """Labelled lines and subsections give their fields, and all the rest is the description."""
    texts: dict[str, list[str]] = {"description": []}
    for part in section.walk():
        named = None
        if part is not title and part is not section:
            named = FINDING.field(TAG.sub("", part.heading))
            texts["description"] += [] if named else [f"{part.heading}:"]
        for field, line in _assigned_lines(part, named or "description"):
            texts.setdefault(field, []).append(line)
    texts["description"] += ["", *texts.get("evidence", ())]
    joined = {field: "\n".join(lines).strip().removesuffix("---").strip() for field, lines in texts.items()}
    fields: Fields = {**lead, **{field: [text] for field, text in joined.items() if text}}
    if "id" in lead:
        fields["id"] = lead["id"]
    if "place" in fields:
        fields.pop("evidence", None)
    elif words := [*fields.get("title", ()), *fields.get("description", ())]:
        fields.setdefault("evidence", words)
    return fields


def _assigned_lines(section: Section, default: str) -> Iterator[tuple[str, str]]:
    """Each line with the field that it belongs to. A long field runs on until the next label."""
    current = default
    for line, is_prose in section.lines:
        label = label_of(line) if is_prose and not line.startswith(("    ", "\t")) else None
        field = FINDING.field(label.name) if label else None
        if label and field in _ONE_LINE_FIELDS:
            parts = [line] if cells_of(line) else _SEVERAL_LABELS.split(line)
            for part in filter(None, map(label_of, parts)):
                yield FINDING.field(part.name) or current, part.value.strip("*`\"' ")
        elif label and field:
            current = field
            yield current, label.value
        else:
            starts_other = label and label.is_bold and not line[0].isspace()
            if starts_other or (current in _ONE_PARAGRAPH_FIELDS and not line.strip()):
                current = default
            yield current, line


def _rows(section: Section) -> Iterator[Fields]:
    """Table rows and list items that have an id, or else a severity and words of their own."""
    for fields in chain(_table_rows(section), _items(section)):
        words = text_of(fields.get("title") or fields.get("description"))
        if "id" in fields:
            if not _OTHER_ID.match(fields["id"][0]):
                yield fields
        elif "severity" in fields and _says_something(words):
            yield fields


def _says_something(words: str) -> bool:
    return (" " in words or len(words.encode()) > 15) and not _TALLY.match(words)


def _unmarked(section: Section) -> Iterator[Fields]:
    """Under a heading such as "Findings": subsections and list items with no id and no severity."""
    for child in section.children:
        is_group = severity_of_group(child.heading) or any(
            "id" in lead_of(section.heading) for section in child.walk()
        )
        if _NUMBERED_OR_TAGGED.match(child.heading) and not (is_group or child.looks_back):
            yield _fields(lead_of(child.heading), child, child)
    for fields in _items(section, every_item=True):
        if "id" not in fields and _says_something(text_of(fields.get("title"))):
            yield fields


def _table_rows(section: Section) -> Iterator[Fields]:
    header: list[str] = []
    for cells in (cells_of(line) if is_prose else [] for line, is_prose in section.lines):
        if not (header and cells):
            header = cells
        elif not any(map(is_closed, cells[1:])) and not any(map(_is_ticked_off, header, cells)):
            columns = with_other_keys(dict(zip(header, cells, strict=False)))
            lead = lead_of(columns.pop("id", cells)[0])
            yield {**columns, **lead} if "id" in lead else columns


def _is_ticked_off(heading: str, cell: str) -> bool:
    return is_closed(heading) and _TICKED.match(cell) is not None


def _items(section: Section, every_item: bool = False) -> Iterator[Fields]:
    """A list item takes in what is indented below it, and a bold line all that comes before the next."""
    items: list[tuple[Fields, Section]] = []
    is_bold = is_open = False
    for line, is_prose in section.lines:
        is_item, leads_in = _LIST_ITEM.match(line), _LEAD_IN.match(line)
        lead = lead_of(line) if is_prose and (is_item or leads_in) else {}
        opens = "severity" in lead or (every_item and lead and is_item)
        if "id" in lead or (opens and not (is_open and is_bold)):
            items.append((lead, Section(0, "")))
            is_bold, is_open = bool(leads_in), True
        elif is_open and (is_bold or not line[:1].strip()):
            items[-1][1].lines.append((line.strip() if is_prose else line, is_prose))
        else:
            is_open = False
    return (_fields(lead, below, None) for lead, below in items if not _is_follow_up(lead))
