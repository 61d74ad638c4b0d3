"""An export as a table: find its headings, under any title and across up to three rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.voice import formats
from vcsdd.voice.cells import folded, is_date, is_number
from vcsdd.voice.formats import MAX_COLUMNS, Row
from vcsdd.workspace.files import read_bytes, shown

MAX_EXPORT_BYTES = 256 * 2**20
MAX_ROWS = 1_000_000
MAX_CELLS = 50_000_000
_TITLE_ROWS = 12
_FENCE = re.compile(r"(?:`{3,}|~{3,}) ?\w{0,10}")
_SURVEYMONKEY_LABELS = ("response", "open-ended response")
_QUALTRICS_CODES = {"startdate", "responseid", "recordeddate", "v1"}

# Wraps a long loop to show progress, given a label and the length where it is known.
ProgressBar = Callable[[Iterable[Any], str, int | None], Iterable[Any]]


@dataclass(frozen=True)
class Table:
    """`codes` are second names for the columns, such as Qualtrics' Q1. Every row is as wide as `headings`.

    `stem` is the file's and sheet's name without folders, which may say what survey this is.
    """

    name: str
    stem: str
    headings: list[str]
    codes: list[str]
    rows: list[Row]
    blank_rows: list[int]
    overlong_rows: list[int]


def read_tables(path: Path, progress: ProgressBar) -> Iterator[Table]:
    """One table for each sheet of a workbook, or the file's only one."""
    data, name = read_bytes(path, MAX_EXPORT_BYTES), shown(path)

    def collect(rows: Iterable[Row]) -> list[Row]:
        return _within_limits(progress(rows, f"Reading {path.name}", None), name)

    if data.startswith(b"PK\x03\x04"):
        sheets = list(formats.workbook_sheets(data, path))
        for title, rows in sheets:
            sheet = f"{name} [{title}]" if len(sheets) > 1 else name
            yield _table(sheet, f"{path.stem} {title}", collect(rows), may_spill=False)
    elif formats.is_json(text := formats.text_of(data, path), path):
        keys: list[str] = []
        records = collect(formats.json_rows(text, path, keys))
        _refuse_past(MAX_CELLS, len(records) * len(keys), "cells", name)
        yield _fitted(name, path.stem, keys, keys, records)
    else:
        yield _table(name, path.stem, collect(formats.csv_rows(text, path)), may_spill=True)


def _within_limits(rows: Iterable[Row], name: str) -> list[Row]:
    kept, cells = [], 0
    for row in rows:
        kept.append(row)
        cells += len(row[1])
        _refuse_past(MAX_ROWS, len(kept), "rows", name)
        _refuse_past(MAX_COLUMNS, len(row[1]), "columns", name)
        _refuse_past(MAX_CELLS, cells, "cells", name)
    return kept


def _refuse_past(limit: int, found: int, things: str, name: str) -> None:
    if found > limit:
        raise InputError(f"{name} has over the limit of {limit:,} {things}.", "Split or trim it.")


def _table(name: str, stem: str, rows: list[Row], may_spill: bool) -> Table:
    """In text, but not in a workbook, an unquoted separator `may_spill` a cell into the next."""
    filled = [index for index, (_, cells) in enumerate(rows) if any(cells) and not _is_fence(cells)]
    if not filled:
        return _fitted(name, stem, [], [], [])
    top = [rows[index][1] for index in filled[: _TITLE_ROWS + 3]]
    titles = next(index for index in range(len(top)) if not _is_title(top[index], top[index + 1 :]))
    headings, codes, depth = _headings(top[titles:])
    start = filled[titles + depth - 1] + 1 if depth else filled[titles]
    _refuse_past(MAX_CELLS, len(rows) * len(headings), "cells", name)
    body = rows[start : filled[-1] + 1]
    width = _width_without_side_notes(headings, body)
    # A gap sets a side note apart from a spilled cell.
    body = [
        (number, cells if may_spill and any(cells[width : width + 1]) else cells[:width])
        for number, cells in body
    ]
    return _fitted(name, stem, headings[:width], codes[:width], body)


def _width_without_side_notes(headings: list[str], rows: list[Row]) -> int:
    """A table ends at an empty column, if the columns beyond have no headings and are mostly empty."""
    named = max((number for number, heading in enumerate(headings, 1) if heading), default=len(headings))
    for at in range(named, len(headings)):
        if not any(any(cells[at : at + 1]) for _, cells in rows):
            return at if sum(any(cells[at:]) for _, cells in rows) * 2 < len(rows) else len(headings)
    return len(headings)


def _is_fence(cells: list[str]) -> bool:
    """A table that was pasted from a chat or a Markdown page still has one at each end."""
    return _FENCE.fullmatch(cells[0]) is not None and not any(cells[1:])


def _is_title(cells: list[str], below: list[list[str]]) -> bool:
    """A cell or two above a wider row of words."""
    width = sum(map(bool, cells))
    for row in below:
        if sum(map(bool, row)) > width and width <= 2:
            return not _holds_data(row) and (width == 1 or len(row) > 3 or _holds_data(below[-1]))
    return False


def _holds_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return any(map(is_date, filled[:3])) or sum(map(is_number, filled)) * 4 >= max(len(filled), 1)


def _headings(top: list[list[str]]) -> tuple[list[str], list[str], int]:
    """The headings, their second names, and how many rows they take."""
    first, second, third = [*top, [], []][:3]
    if _holds_data(first):
        blank = [""] * max(map(len, top))
        return blank, blank, 0
    first = first + [""] * (len(second) - len(first) if _is_surveymonkey(first, second) else 0)
    second = second + [""] * (len(first) - len(second))
    if any('"ImportId"' in cell for cell in third):
        return second[: len(first)], first, 3
    if any('"ImportId"' in cell for cell in second):
        return first, first, 2
    if folded(first[0]) in _QUALTRICS_CODES and any(second) and not re.search(r"\d", second[0]):
        return second[: len(first)], first, 2
    if _is_surveymonkey(first, second):
        return list(_under_questions(first, second)), first, 2
    return first, first, 1


def _is_surveymonkey(first: list[str], second: list[str]) -> bool:
    no_id = bool(second) and not second[0] and re.fullmatch("respondent[ _]?id|回答者 ?id", folded(first[0]))
    return bool(no_id) or any(folded(cell) in _SURVEYMONKEY_LABELS for cell in second)


def _under_questions(questions: list[str], parts: list[str]) -> Iterator[str]:
    """A question stands only over the first of its columns."""
    question = ""
    for heading, part in zip(questions, parts, strict=True):
        question = heading or question
        yield question if not part or folded(part) in _SURVEYMONKEY_LABELS else f"{question} - {part}"


def _fitted(name: str, stem: str, headings: list[str], codes: list[str], rows: list[Row]) -> Table:
    width = len(headings)
    table = Table(name, stem, headings, codes, [], [], [])
    for number, cells in rows:
        if not any(cells):
            table.blank_rows.append(number)
        elif len(cells) == width:
            table.rows.append((number, cells))
        elif width == 1:
            # A list of comments, one to a line, has commas that separate nothing.
            table.rows.append((number, [", ".join(filter(None, cells))]))
        elif any(cells[width:]):
            table.overlong_rows.append(number)
        else:
            table.rows.append((number, (cells + [""] * width)[:width]))
    return table
