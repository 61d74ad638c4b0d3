"""Read risks from a table, a list, or one subsection each."""

import re
from collections.abc import Sequence
from itertools import takewhile

from vcsdd.pipeline.findings import Evidence
from vcsdd.plan.markup import Page, unmarked
from vcsdd.plan.records import Risk
from vcsdd.specs.document import Block

_COLUMNS = {
    "text": r"risks?(?: item| description| name)?|description|风险|リスク",
    "probability": r"probability|likelihood|chance|prob\.?|概率|可能性|確率",
    "impact": r"impact|consequence|影响|影響度?",
    "severity": r"severity|(?:risk )?(?:level|rating)|等级",
    "mitigation": r"mitigations?(?: .*)?|countermeasures?|response|(?:缓解|应对).*|対策",
}
_RATINGS = {
    3: r"(?:very )?high|h|critical|severe|major|likely|certain|高",
    2: r"med(?:ium)?|m|moderate|possible|中",
    1: r"(?:very )?low|l|minor|unlikely|rare|negligible|低",
}
_LABEL = re.compile(
    r"(?i)\b(probability|likelihood|impact|severity|mitigations?(?: strategy)?|缓解(?:措施)?|対策) ?[:：]"
)
_MITIGATION = ("mitiga", "缓解", "対策")
_MITIGATED_BY = re.compile(r"(?i)\bmitigated? (?:by|with)\b|→|->")
_UNMITIGATED = re.compile(r"(?i)\b(?:no mitigation|unmitigated|not (?:yet )?mitigated)\b")
_REMEDY = re.compile(r"(?i)mitigat|countermeasure|contingency|fallback|roll ?back|缓解|应对|対策")
_TAG = re.compile(r"(?i)(?:^\W*|[(\[])(high|critical|medium|low)(?:[ -]risk\b|(?= ?[:)\]]| [—–-] ))")


def read_risks(page: Page, section: Sequence[Block], elsewhere: Sequence[Block]) -> list[Risk]:
    """Read the risks. Outside a section on risk, only a table with a column for mitigations counts."""
    risks: list[Risk] = []
    for block in (block for block in elsewhere if block.kind == "table"):
        risks += (risk for risk in _table_risks(page, block) if risk.mitigation is not None)
    # Where a table has no column for mitigations, they may yet be in the text.
    no_column = None if _REMEDY.search(page.document.text) else ""
    described_until = 0
    for position, block in enumerate(section):
        if block.first < described_until:
            continue
        if block.kind == "table":
            risks += _table_risks(page, block, no_column)
        elif block.kind == "list":
            risks += _list_risks(page, block)
        elif block.kind == "paragraph" and _LABEL.search(unmarked(page.text(block))):
            risks.append(_described(page.text(block), page.place(block)))
        elif block.kind == "heading":
            body = list(
                takewhile(lambda block: block.kind != "heading", section[position + 1 : position + 50])
            )
            text = "\n".join([block.title, *map(page.text, body)])
            labels = [label.lower() for label in _LABEL.findall(unmarked(text))]
            # A label that recurs shows a group of risks, such as "Technical risks".
            if labels and len(labels) == len(set(labels)):
                risks.append(_described(text, page.place(block)))
                described_until = [block, *body][-1].last
    return [risk for risk in risks if risk.text]


def _table_risks(page: Page, table: Block, no_column: str | None = None) -> list[Risk]:
    return [
        Risk(
            row.cells["text"],
            row.place,
            _rating(row.cells.get("probability", "")),
            _rating(row.cells.get("impact", "")),
            _rating(row.cells.get("severity", "")),
            row.cells.get("mitigation", no_column),
        )
        for row in page.rows(table, _COLUMNS)
        if row.cells.get("text")
    ]


def _list_risks(page: Page, block: Block) -> list[Risk]:
    """An item that opens with a label, such as "Mitigation:", goes on with the risk above it."""
    entries: list[tuple[list[str], Evidence]] = []
    for item in block.children:
        text = page.item_text(item)
        if entries and _LABEL.match(unmarked(text)):
            entries[-1][0].append(text)
        else:
            entries.append(([text], page.place(item)))
    return [_described(" ".join(texts), place) for texts, place in entries]


def _described(text: str, place: Evidence) -> Risk:
    opening, *labelled = _LABEL.split(unmarked(text))
    fields = {label[:6].lower(): words for label, words in zip(labelled[::2], labelled[1::2], strict=True)}
    name, *remedy = _MITIGATED_BY.split(opening, maxsplit=1)
    tag = _TAG.search(name)
    unlabelled = remedy[0] if remedy else "" if _UNMITIGATED.search(name) else None
    return Risk(
        name.strip(" -—–(,;."),
        place,
        _rating(fields.get("probab") or fields.get("likeli", "")),
        _rating(fields.get("impact", "")),
        _rating(fields.get("severi") or (tag[1] if tag else "")),
        next((words for label, words in fields.items() if label.startswith(_MITIGATION)), unlabelled),
    )


def _rating(text: str) -> int | None:
    """From its first words; "Medium-High" is high. A bare number has no known scale."""
    for rating, words in _RATINGS.items():
        if re.match(rf"(?i)\W*(?:(?:low|med|medium)(?: ?[-/–] ?| to ))?(?:{words})\b", text):
            return rating
    return None
