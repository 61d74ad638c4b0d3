"""Which column holds what: the user's choices first, then what can be recognised."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line, some
from vcsdd.voice.cells import DateOrder
from vcsdd.voice.columns import (
    Column,
    columns_of,
    first_with_dates,
    holds_comments,
    holds_dates,
    named,
    other_questions,
    with_role,
)
from vcsdd.voice.names import author_columns
from vcsdd.voice.notes import Note
from vcsdd.voice.questions import Question, likely_nps, read_question, recognise, unnamed_scores
from vcsdd.voice.scales import Scale
from vcsdd.voice.tables import Table

_DETAILS = (
    *("date", "segment", "revenue", "touchpoint", "channel", "stage", "urgency", "type"),
    *("reason", "competitor", "would_return", "customer"),
)
_EXIT_SURVEY = re.compile("(?i)exit|churn|cancel|解約|退会")


@dataclass(frozen=True)
class Choices:
    """`columns` maps an option's name, such as nps or text, to the headings or numbers given for it."""

    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    date_order: DateOrder | None = None


@dataclass
class Layout:
    questions: list[Question] = field(default_factory=list)
    comments: list[Column] = field(default_factory=list)
    authors: list[Column] = field(default_factory=list)
    details: dict[str, Column] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    # The (option, value) choices that named a column here, and those whose column holds no such scores.
    honoured: set[tuple[str, str]] = field(default_factory=set)
    refused: dict[tuple[str, str], InputError] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.questions or self.comments or "reason" in self.details)


def lay_out(table: Table, choices: Choices) -> Layout:
    """Give the table's columns their uses. A column that the user chose keeps that use."""
    layout, columns = Layout(), columns_of(table)
    chosen = {option: _chosen(columns, option, values, layout) for option, values in choices.columns.items()}
    taken = {column.number for found in chosen.values() for column in found}

    def free() -> list[Column]:
        return [column for column in columns if column.number not in taken]

    for scale in Scale:
        picked = chosen.get(scale)
        if question := read_question(picked[0], scale) if picked else recognise(free(), scale, layout.notes):
            layout.questions.append(question)
            taken.add(question.column.number)
    layout.notes = [note for note in layout.notes if note.column not in taken]
    if not layout.questions and not layout.notes:
        if guess := likely_nps(free()):
            layout.questions.append(guess)
            layout.notes.append(Note("assumed_nps", guess.column.number, guess.column.heading))
        else:
            layout.notes += unnamed_scores(free())
    for role in _DETAILS:
        if column := next(iter(chosen.get(role, ())), None) or _detail(free(), role, table):
            layout.details[role] = column
            if role != "reason" or _is_picked_from_a_list(column):
                taken.add(column.number)
    layout.authors = author_columns(free())
    layout.comments = chosen.get("text") or _comments(free(), layout.authors)
    taken.update([column.number for column in layout.comments], [note.column for note in layout.notes])
    layout.notes += () if layout.is_empty else other_questions(free())
    return layout


def _comments(columns: list[Column], authors: list[Column]) -> list[Column]:
    """Some review exports repeat the author, or one fixed text, where a title would be."""
    worded = [
        column
        for column in columns
        if holds_comments(column) and all(column.share(author.values) <= 0.5 for author in authors)
    ]
    return [column for column in worded if not column.is_constant] or worded[-1:]


def listing(table: Table) -> str:
    """The numbers and headings of the table's first columns, for a message."""
    return some([f"{column.number} {one_line(column.heading, 40)!r}" for column in columns_of(table)], 12)


def _chosen(columns: list[Column], option: str, values: Sequence[str], layout: Layout) -> list[Column]:
    picked: list[Column] = []
    for value in values:
        found = named(columns, value)
        if len(found) > 1:
            numbers = some([str(column.number) for column in found])
            problem = f"--{option} {value!r} fits columns {numbers} of {found[0].table.name}."
            raise InputError(problem, "Give the column's number.")
        if found and option in list(Scale) and (refusal := _refusal(found[0], Scale(option))):
            layout.refused[option, value] = refusal
        elif found:
            layout.honoured.add((option, value))
            picked += (column for column in found if all(column is not other for other in picked))
    if len(picked) > 1 and option != "text":
        problem = (
            f"--{option} names columns {picked[0].number} and {picked[1].number} of {picked[0].table.name}."
        )
        raise InputError(problem, "Give one for each file.")
    return picked


def _refusal(column: Column, scale: Scale) -> InputError | None:
    """A column that the user named needs no telling heading, but its answers must be on the scale."""
    if column.share(read_question(column, scale).scores) >= 0.5 and (
        column.numbered or scale is not Scale.NPS
    ):
        return None
    return InputError(
        f"Column {column.number} of {column.table.name} ({one_line(column.heading, 60)!r}) does not hold "
        f"scores from {scale.lowest} to {scale.highest}: it has {column.sample or 'no answers'}.",
        f"Give --{scale} another column.",
    )


def _detail(columns: list[Column], role: str, table: Table) -> Column | None:
    if role == "date":
        # "Review" and "Response" may head a date, or what somebody wrote.
        return with_role(list(filter(holds_dates, columns)), role) or first_with_dates(columns)
    found = with_role(columns, role)
    if role == "reason" and not found and _EXIT_SURVEY.search(table.stem):
        return next((column for column in columns if re.search("reason|理由", column.words)), None)
    return found


def _is_picked_from_a_list(column: Column) -> bool:
    codes = all(re.fullmatch(r"[a-z_:]+", cell) for cell in column.values)
    return codes or len(column.values) <= min(30, column.values.total() // 2)
