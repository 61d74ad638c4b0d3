"""Every export's rows as one kind of record, with an account of what was read and what was not."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TypeVar

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import one_line, some
from vcsdd.voice import cells
from vcsdd.voice.columns import Column, heading_words
from vcsdd.voice.language import Clause, Reader, tone_of
from vcsdd.voice.layout import Choices, Layout, lay_out, listing
from vcsdd.voice.names import names_in, without_author
from vcsdd.voice.notes import Note
from vcsdd.voice.privacy import without_contacts
from vcsdd.voice.questions import Question
from vcsdd.voice.rows import replaced_answers, sift
from vcsdd.voice.scales import Scale
from vcsdd.voice.tables import ProgressBar, Table, read_tables

MAX_FILES = 500
MAX_COMMENT_CHARACTERS = 5000
_CHANNEL_HINTS = {
    "support": re.compile(r"\b(?:tickets?|subject|support)\b|件名|問い?合わ?せ"),
    "review": re.compile(r"\breviews?\b|レビュー"),
    "widget": re.compile(r"\bwidget\b"),
}
_PERIODS = {"mrr": re.compile(r"\b(?:mrr|monthly)\b|月額"), "arr": re.compile(r"\b(?:arr|annual)\b")}
_Value = TypeVar("_Value")


@dataclass(slots=True)
class Response:
    """`sentiment` is 1, 0 or -1, and None with neither a score nor a `volunteered` clause."""

    export: str
    row: int
    channel: str
    scores: dict[Scale, int] = field(default_factory=dict)
    comment: str = ""
    clauses: tuple[Clause, ...] = ()
    sentiment: int | None = None
    day: date | None = None
    revenue: float | None = None
    would_return: bool | None = None
    segment: str = ""
    touchpoint: str = ""
    stage: str = ""
    urgency: str = ""
    type: str = ""
    reason: str = ""
    competitor: str = ""
    customer: str = ""
    read_by_model: bool = False
    # The clauses that answer no leading question, and so can show how the respondent feels overall.
    volunteered: tuple[Clause, ...] = ()

    def settle_sentiment(self) -> None:
        """Take the sentiment from the respondent's own scores or, without any, from the comment."""
        if self.scores:
            lean = sum(scale.sentiment(score) for scale, score in self.scores.items())
            self.sentiment = (lean > 0) - (lean < 0)
        elif self.reason:
            self.sentiment = -1 if tone_of(self.clauses) <= 0 else 0
        elif self.volunteered:
            self.sentiment = Reader.sentiment(tone_of(self.volunteered))


@dataclass(frozen=True, slots=True)
class UsedColumn:
    """`readings` says how words were read as scores: the words, the score and how many people chose it."""

    role: str
    number: int
    heading: str
    answers: int
    readings: tuple[tuple[str, int, int], ...] = ()


@dataclass(frozen=True)
class Export:
    """One table's responses. `names` are the words of the names of people, places and the product."""

    name: str
    responses: list[Response]
    columns: list[UsedColumn]
    not_counted: dict[str, list[int]]
    notes: list[Note]
    names: set[str] = field(default_factory=set)


def read_exports(
    paths: Sequence[Path], choices: Choices, reader: Reader, progress: ProgressBar
) -> list[Export]:
    """Read each file's tables as responses, and judge their comments by the words."""
    if len(paths) > MAX_FILES:
        raise InputError(f"{len(paths)} files is over the limit of {MAX_FILES}.", "Join some of them.")
    seen: set[tuple[str, ...]] = set()
    distinct = {path.resolve(): path for path in paths}.values()
    files = {path: list(read_tables(path, progress)) for path in distinct}
    laid_out, replaced = [], replaced_answers([table for tables in files.values() for table in tables])
    for path, tables in files.items():
        sheets = [part for table in tables for part in sift(table, seen, replaced)]
        sheets = [sheet for sheet in sheets if sheet[0].rows or "duplicate" in sheet[1]]
        if not sheets:
            raise InputError(f"{path} holds no responses.", "Export it again, with its rows.")
        laid_out += [(table, dropped, lay_out(table, choices)) for table, dropped in sheets]
    _refuse_unknown_columns(choices, [(table, layout) for table, _, layout in laid_out])
    if all(layout.is_empty and not layout.notes for _, _, layout in laid_out):
        table = laid_out[0][0]
        problem = f"No score or comment column was recognised in {table.name}. It has {listing(table)}."
        raise InputError(problem, "Name one with --nps, --csat, --ces or --text.")
    _drop_unlike_revenue([layout for _, _, layout in laid_out])
    nothing_read = all(layout.is_empty for _, _, layout in laid_out)
    exports = []
    for table, dropped, layout in laid_out:
        if layout.is_empty and table.rows and not nothing_read:
            unread = {**dropped, "unrecognised": [number for number, _ in table.rows]}
            exports.append(Export(table.name, [], [], unread, layout.notes))
        else:
            exports.append(_export(table, dropped, layout, choices, reader, progress))
    return exports


def _drop_unlike_revenue(layouts: list[Layout]) -> None:
    """Amounts in several currencies, or for both months and years, cannot be added."""
    paying = [(layout, layout.details["revenue"]) for layout in layouts if "revenue" in layout.details]
    columns = [column for _, column in paying]
    currencies = {cells.currency(cell, column.heading) for column in columns for cell in column.values} - {""}
    periods = {name for name, words in _PERIODS.items() for column in columns if words.search(column.words)}
    if unlike := next((units for units in (currencies, periods) if len(units) > 1), None):
        units = ", ".join(sorted(unlike)).upper()
        for layout, column in paying:
            layout.notes.append(Note("unlike_revenue", column.number, column.heading, sample=units))
            del layout.details["revenue"]


def _refuse_unknown_columns(choices: Choices, laid_out: list[tuple[Table, Layout]]) -> None:
    """A choice applies to the files that it fits, and must fit at least one."""
    honoured = {choice for _, layout in laid_out for choice in layout.honoured}
    for option, values in choices.columns.items():
        for value in values:
            if (option, value) not in honoured:
                for _, layout in laid_out:
                    if refusal := layout.refused.get((option, value)):
                        raise refusal
                table = laid_out[0][0]
                nearest = did_you_mean(value, [without_contacts(heading) for heading in table.headings])
                problem = (
                    f"--{option} {value!r} names no column of {some([table.name for table, _ in laid_out])}."
                )
                raise InputError(problem, nearest or f"The columns are {listing(table)}.")


def _export(
    table: Table,
    dropped: dict[str, list[int]],
    layout: Layout,
    choices: Choices,
    reader: Reader,
    progress: ProgressBar,
) -> Export:
    channel = _channel(table, layout)
    responses = [Response(table.name, number, channel) for number, _ in table.rows]
    names = names_in(table, [question.column for question in layout.questions], layout.comments)
    export = Export(table.name, responses, [], dropped, layout.notes, names)
    for question in layout.questions:
        _add_scores(export, question)
    for role, column in layout.details.items():
        _add_detail(export, role, column, choices)
    export.columns.extend(
        UsedColumn("text", column.number, column.heading, column.values.total()) for column in layout.comments
    )
    rows = zip(responses, table.rows, strict=True)
    for response, (_, row) in progress(rows, "Reading comments", len(responses)):
        authors = [row[column.number - 1] for column in layout.authors]
        for column in layout.comments:
            if not cells.is_blank(comment := row[column.number - 1]):
                _add_comment(response, _anonymous(comment, authors), column, reader)
        response.settle_sentiment()
    return export


def _channel(table: Table, layout: Layout) -> str:
    if "reason" in layout.details:
        return "exit"
    is_tickets = any(column.words in ("subject", "件名") for column in layout.comments)
    if layout.questions and not is_tickets:
        return "review" if layout.questions[0].scale is Scale.STARS else layout.questions[0].scale.value
    context = heading_words(
        " ".join([table.stem, *(heading for heading in table.headings if len(heading) < 20)])
    )
    return next((name for name, hint in _CHANNEL_HINTS.items() if hint.search(context)), _label(table.stem))


def _add_scores(export: Export, question: Question) -> None:
    column, scale = question.column, question.scale
    complaint = "unreadable" if scale is Scale.RECOMMEND else "off_scale"
    read = _read_column(export, column, question.scores.get, complaint, scale)
    for response, score in read:
        response.scores[scale] = score
    if rows := tuple(
        number for number, row in column.table.rows if row[column.number - 1] not in column.values
    ):
        export.notes.append(Note("unanswered", column.number, column.heading, scale, rows))
    if question.backwards:
        export.notes.append(Note("backwards", column.number, column.heading, scale))
    worded = [cell for cell in question.scores if cell not in column.numbered]
    worded.sort(key=lambda cell: -question.scores[cell])
    readings = tuple((one_line(cell), question.scores[cell], column.values[cell]) for cell in worded)
    export.columns.append(UsedColumn(scale.value, column.number, column.heading, len(read), readings))


def _add_detail(export: Export, role: str, column: Column, choices: Choices) -> None:
    readers: dict[str, Callable[[str], object]] = {
        "revenue": cells.amount,
        "would_return": cells.yes_or_no,
        "customer": str,
    }
    if role == "date":
        order = choices.date_order or cells.date_order(column.values)
        if order is None:
            export.notes.append(Note("date_order", column.number, column.heading, sample=column.sample))
            return
        readers[role] = lambda cell: cells.day(cell, order)
    elif role in ("segment", "touchpoint", "channel", "competitor", "stage"):
        # A name is spelled as most rows spell it.
        spelling = {cells.label_key(cell): cell for cell, _ in reversed(column.values.most_common())}
        readers[role] = lambda cell: _label(spelling[cells.label_key(cell)])
    read = _read_column(export, column, readers.get(role, _label), "unreadable")
    for response, value in read:
        setattr(response, "day" if role == "date" else role, value)
    export.columns.append(UsedColumn(role, column.number, column.heading, len(read)))


def _read_column(
    export: Export, column: Column, read: Callable[[str], _Value | None], complaint: str, scale: str = ""
) -> list[tuple[Response, _Value]]:
    """Each response with its value, read once for each distinct cell. The unreadable ones are noted."""
    values = {cell: read(cell) for cell in column.values}
    found, unreadable, odd = [], [], Counter[str]()
    for response, (number, row) in zip(export.responses, column.table.rows, strict=True):
        cell = row[column.number - 1]
        if (value := values.get(cell)) is not None:
            found.append((response, value))
        elif cell in values:
            unreadable.append(number)
            odd[cell] += 1
    if unreadable:
        sample = ", ".join(one_line(_label(cell), 24) for cell, _ in odd.most_common(3))
        export.notes.append(Note(complaint, column.number, column.heading, scale, tuple(unreadable), sample))
    return found


def _label(cell: str) -> str:
    return one_line(without_contacts(cell[:MAX_COMMENT_CHARACTERS]), 200)


def _anonymous(comment: str, authors: list[str]) -> str:
    text = without_contacts(comment[: MAX_COMMENT_CHARACTERS + 100])
    for author in authors:
        text = without_author(text, author)
    return text[:MAX_COMMENT_CHARACTERS]


def _add_comment(response: Response, text: str, column: Column, reader: Reader) -> None:
    if clauses := reader.read(text, column.asks_for_change):
        response.comment = f"{response.comment} / {text}" if response.comment else text
        response.clauses += clauses
        response.volunteered += () if column.is_leading else clauses
