"""Set aside the rows of an export that are not responses."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

from vcsdd.voice.cells import is_blank, is_date, is_number, label_key, yes_or_no
from vcsdd.voice.columns import Column, columns_of, with_role
from vcsdd.voice.formats import Row
from vcsdd.voice.scales import read_answer
from vcsdd.voice.tables import Table

_SUMMARY_LABEL = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|averages?|avg\.?|mean|median|sum|count|nps|csat|平均点?値?|合計)"
    r"(?: (?:score|rating|responses))?:?"
)
_SURVEYS = ("NPS", "CSAT", "CES")
_NAMES_THE_SURVEY = re.compile("survey(?:.?type)?|source|type|metric|channel")
_UNIT = re.compile(
    r"(?i)[(\[（].{1,30}[)\]）]|\D{0,12}[01] ?(?:[-–~〜]|to) ?(?:10|[57])\D{0,12}|[%$€£¥円点]|usd|eur|gbp|jpy"
    r"|points?|stars?|score|units?|number|integer|y{2,4}\W?mm\W?dd.*|(?:dd\W?mm|mm\W?dd)\W?y{2,4}.*"
)
_RULE = re.compile(r":?[-–—=]+:?")
_ID = re.compile(r"(?=\D*\d)[!-~]{1,64}")
_FOOTER_ROWS = 10
_FORM_KEYS = ("responseId", "timestamp", "survey", "consent")
_TEST_STATUSES = ("survey preview", "survey test", "spam", "preview")


def sift(
    table: Table, seen: set[tuple[str, ...]], replaced: set[tuple[str, int]]
) -> list[tuple[Table, dict[str, list[int]]]]:
    """Each survey in the table, with responses only, and the other rows by reason.

    `seen` holds the rows with a response id from earlier tables, since exports often overlap.
    """
    columns = columns_of(table)
    consent, status, identity = (with_role(columns, role) for role in ("consent", "status", "id"))
    remarks = _remarks(table)
    summaries = _summary_rows([row for row in table.rows if row[0] not in remarks], table.headings)
    dropped = defaultdict(list, blank=table.blank_rows, overlong=table.overlong_rows)
    kept = []
    for row in table.rows:
        number, cells = row
        if number in remarks:
            dropped["remark"].append(number)
        elif number in summaries:
            dropped["summary"].append(number)
        elif cells in (table.headings, table.codes):
            dropped["heading"].append(number)
        elif consent and yes_or_no(cells[consent.number - 1]) is False:
            dropped["no_consent"].append(number)
        elif status and cells[status.number - 1].lower() in _TEST_STATUSES:
            dropped["preview"].append(number)
        elif (table.name, number) in replaced or (identity and _is_repeated(cells, identity, seen)):
            dropped["duplicate"].append(number)
        else:
            kept.append(row)
    first, *others = _by_survey(replace(table, rows=kept))
    return [(first, {why: rows for why, rows in dropped.items() if rows}), *((other, {}) for other in others)]


def replaced_answers(tables: list[Table]) -> set[tuple[str, int]]:
    """Rows from vcsdd's own forms, by table and number, that were sent again later, perhaps edited.

    In other exports, rows that share an id may be a ticket's comments or one respondent's questions.
    """
    sent = []
    for table in (table for table in tables if set(_FORM_KEYS) <= set(table.headings)):
        name, time = map(table.headings.index, _FORM_KEYS[:2])
        sent += [(cells[time], cells[name], (table.name, number)) for number, cells in table.rows]
    last = {name: place for _, name, place in sorted(sent, key=lambda answer: answer[0])}
    return {place for _, name, place in sent if name and last[name] != place}


def _is_repeated(cells: list[str], identity: Column, seen: set[tuple[str, ...]]) -> bool:
    before = len(seen)
    seen.add(tuple(filter(None, cells)))
    return len(seen) == before and not is_blank(cells[identity.number - 1])


def _remarks(table: Table) -> set[int]:
    """Units or a ruled line under the headings, and notes below the last response."""
    top = [row for row in table.rows[:1] if _is_subheading(row[1], table.rows[1:20])]
    return {number for number, _ in (*top, *_footnotes(table))}


def _is_subheading(cells: list[str], below: list[Row]) -> bool:
    if all(map(_RULE.fullmatch, filter(None, cells))):
        return True
    if any(map(_is_figure, cells)):
        return False
    # "(no answer)" may be one person's, but a unit stands over figures and does not recur among them.
    columns = ((cell, [row[at] for _, row in below]) for at, cell in enumerate(cells))
    return any(
        _UNIT.fullmatch(cell) and not is_blank(cell[1:-1] or cell) and any(map(_is_figure, rest))
        for cell, rest in columns
        if cell not in rest
    )


def _footnotes(table: Table) -> list[Row]:
    """A sentence that stands alone in a first column of figures or ids."""

    def is_note(row: Row) -> bool:
        first, *others = row[1]
        is_sentence = first.startswith("# ") or (len(first) >= 20 and " " in first)
        answer = read_answer(first)
        is_score = first[:1].isdigit() or (answer is not None and answer.level is not None)
        return is_sentence and not (any(others) or is_score or is_date(first))

    notes = list(takewhile(is_note, reversed(table.rows[-_FOOTER_ROWS:])))
    above = [cells[0] for _, cells in table.rows[: min(len(table.rows) - len(notes), 1000)]]
    figures = [cell for cell in above if _is_figure(cell) or _ID.fullmatch(cell)]
    return notes if len(figures) * 2 > len(above) else []


def _is_figure(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _summary_rows(rows: list[Row], headings: list[str]) -> set[int]:
    """Averages and totals that someone added at the foot of the sheet."""
    body = rows[: max(len(rows) - _FOOTER_ROWS, min(len(rows) - 1, 3))][:1000]
    if not body:
        return set()
    places = range(len(body[0][1]))
    always_worded = [at for at in places if all(cells[at] and not is_number(cells[at]) for _, cells in body)]
    whole = [at for at in places if all(cells[at].isdecimal() or is_blank(cells[at]) for _, cells in body)]
    labels = {cell for _, cells in body for cell in cells}
    surveys = [at for at in places if _NAMES_THE_SURVEY.fullmatch(headings[at].lower())]
    found = set()
    for number, cells in reversed(rows[len(body) :][-_FOOTER_ROWS:]):
        if any(cells[at].upper() in _SURVEYS for at in surveys):
            break
        words = [cell for cell in cells if cell and not is_number(cell.rstrip("%")) and cell[0] not in "=#"]
        # A label stands before its figure; "average" after a score is somebody's comment.
        labelled = words == [next(filter(None, cells))] and words[0] not in labels
        fractional = any(re.fullmatch(r"\d+[.,]\d*[1-9]\d*|=.*", cells[at][:40]) for at in whole)
        undated = any(not cells[at] and re.search(r"\d:\d|\d[-/]\d", body[0][1][at]) for at in always_worded)
        if not ((labelled and _SUMMARY_LABEL.fullmatch(words[0])) or (not words and (fractional or undated))):
            break
        found.add(number)
    return found


def _by_survey(table: Table) -> list[Table]:
    """Where a `survey` column says what each row's `score` is, each survey is a table of its own."""
    names = [heading.lower() for heading in table.headings]
    for at in (at for at, name in enumerate(names) if _NAMES_THE_SURVEY.fullmatch(name) and "score" in names):
        parts = defaultdict(list)
        for row in table.rows:
            survey = label_key(row[1][at]).upper()
            parts[survey if survey in _SURVEYS else ""].append(row)
        if any(parts):
            return [_one_survey(replace(table, rows=rows), survey, names) for survey, rows in parts.items()]
    return [table]


def _one_survey(table: Table, survey: str, names: list[str]) -> Table:
    if not survey:
        return table
    score, codes = names.index("score"), list(table.codes)
    codes[score] = survey
    if "maxscore" in names:
        # Our own forms say where their scale ends, so that low answers cannot pass for a shorter scale.
        for _, cells in table.rows:
            if cells[score] and (top := cells[names.index("maxscore")]):
                cells[score] += f"/{top}"
    return replace(table, name=f"{table.name} [{survey}]", stem=survey, codes=codes)
