"""Decide from its heading and its values what each column of an export is."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

from vcsdd.pipeline.text import one_line
from vcsdd.voice.cells import day, folded, is_blank, is_date, is_number, yes_or_no
from vcsdd.voice.notes import Note
from vcsdd.voice.privacy import without_contacts
from vcsdd.voice.scales import ScaleAnswer, read_answer
from vcsdd.voice.tables import Table

_MOST_SCALE_VALUES = 200
_SAMPLE = 300

# Earlier patterns win. Each is matched against the whole heading, or the last part of a nested JSON key.
_ROLES = {
    "date": (
        r"time ?stamp|date(?: ?time)?|at|time"
        r"|タイムスタンプ|(?:回答|投稿|作成|送信)?(?:日時|日付)|(?:回答|投稿|作成)日",
        r"(?:review |response |survey |date |time )?(?:submit|submitted|submission|created|creation|recorded"
        r"|completed|completion|responded|end|response|review|survey|cancell?ed|cancell?ation)"
        r"(?: (?:at|on|date|time|timestamp|and|utc))*",
        r"(?:start|started|updated?)(?: (?:at|date|time))*|.* (?:date|timestamp)",
    ),
    "segment": (
        r"(?:user |customer |account )?segment|セグメント",
        r"(?:subscription |pricing |customer |account |current )?(?:plan|tier)(?: type| name)?"
        r"|(?:契約|ご?利用|料金)?プラン",
        r"(?:customer|account|user) type|(?:which|what) (?:plan|tier) .{0,30}",
    ),
    "revenue": (
        r"(?:user |customer |account |monthly |annual )?(?:mrr|arr|revenue)(?: \w{3})?|月額(?:料金)?|売上",
    ),
    "touchpoint": (r"touch ?point|タッチポイント",),
    "channel": (r"source|(?:feedback )?channel|チャネル", r"survey(?: type)?"),
    "stage": (r"(?:journey|lifecycle) stage",),
    "urgency": (r"urgency|priority|severity|緊急度|優先度",),
    "type": (r"(?:feedback )?type|category|種別|カテゴリー?",),
    "reason": (
        r"primary reason|(?:cancel\w*|churn|exit) reasons?"
        r"|.*reasons? (?:for|you) .{0,12}(?:cancel|leav|churn).*"
        r"|why .{0,30}(?:cancel|leav).*|.*(?:解約|退会).{0,8}理由.*",
    ),
    "competitor": (r"competitor(?: name)?|switch(?:ed|ing) to|乗り換え先.*|競合",),
    "would_return": (r"would (?:you )?(?:ever )?(?:return|come back).*|.*(?:戻って|再契約).*",),
    "consent": (r"consent(?:ed| given)?|同意",),
    "customer": (r"(?:user|customer|account|requester) ?id|(?:ユーザー|顧客) ?id",),
    "id": (r"(?:response|respondent|review|ticket|submission) ?id|回答者? ?id",),
    "status": (r"status|response type|distribution channel",),
}
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:comments?|feedback|verbatim|suggestions?|thoughts|remarks?|why|reasons?|improve\w*|explain"
    r"|describe|tell us|anything else|open ended)\b"
    r"|^what .*\b(?:like|dislike|love|change|better|wish|missing)\b"
    r"|(?:^|\. )(?:(?:review|ticket|message) )?(?:text|body|message|content|description|subject"
    r"|review|response|title|summary|pros|cons)$"
    r"|コメント|意見|感想|要望|理由|改善|自由記述|本文|内容|件名|レビュー|フィードバック|お聞かせ|教えて"
)
_NOT_THEIR_WORDS = re.compile(
    r"(?:^| )(?:name|e ?mail|address|phone|url|link|id|location|company|organi[sz]ation|affiliation"
    r"|institution|job title|occupation|role|agent|device|browser|tags?|language|version)s?$"
    r"|\b(?:reply|developer|internal notes?|your (?:name|e ?mail|job|role|address|phone))\b"
    r"|氏名|名前|住所|会社名|返信"
)
_PROSE = re.compile(r"(?i)\b(?:i|we|it|is|was|are|to|not|but|very|my|you|be|this|that|too|so)\b|[ぁ-ん]{2}")
_ASKS_FOR_CHANGE = re.compile(
    r"\b(?:improve|improved|improvements?|change|better|differently|missing|dislike|least|frustrat\w+|wish|cons)\b"
    r"|改善|要望|不満|不便|困っ|求める"
)
_ASKS_FOR_PRAISE = re.compile(r"^what .*\b(?:d(?:o|id) you (?:like|love|enjoy)|favou?rite)\b|^pros$|良かった")
_ASKS_FOR_ANYTHING = re.compile(r"\b(?:comments?|feedback|thoughts) (?:or|and|that|you|for us)\b|感想")


@dataclass
class Column:
    """`number` counts from 1. `values` counts the distinct cells that hold an answer."""

    number: int
    written: str
    code: str
    table: Table = field(repr=False)

    @cached_property
    def heading(self) -> str:
        """The heading as a report may show it: on one line, and without contact details."""
        return one_line(without_contacts(self.written[:1000]))

    @cached_property
    def words(self) -> str:
        """The heading as plain words: `userMRR`, `user_mrr` and `User MRR *` are all `user mrr`."""
        return heading_words(self.written)

    @cached_property
    def values(self) -> Counter[str]:
        """How many rows give each answer."""
        index = self.number - 1
        cells = Counter([cells[index] for _, cells in self.table.rows])
        return Counter({cell: rows for cell, rows in cells.items() if not is_blank(cell)})

    @cached_property
    def answers(self) -> dict[str, ScaleAnswer]:
        """The distinct cells that read as a point on some scale."""
        commonest = self.values.most_common(_MOST_SCALE_VALUES)
        return {cell: answer for cell, _ in commonest if (answer := read_answer(cell))}

    @cached_property
    def numbered(self) -> dict[str, float]:
        """The number in each answer that has one."""
        return {cell: answer.number for cell, answer in self.answers.items() if answer.number is not None}

    @property
    def sample(self) -> str:
        """The three commonest answers, for a message."""
        return ", ".join(one_line(without_contacts(cell[:200]), 24) for cell, _ in self.values.most_common(3))

    @cached_property
    def asks_for_change(self) -> bool:
        """Whether the question asks only what should be different."""
        return bool(_ASKS_FOR_CHANGE.search(self.words)) and not _ASKS_FOR_ANYTHING.search(self.words)

    @cached_property
    def is_leading(self) -> bool:
        """Whether the question asks only for faults or only for praise, and so sets the answers' tone."""
        return self.asks_for_change or _ASKS_FOR_PRAISE.search(self.words) is not None

    @cached_property
    def ticked(self) -> Counter[str]:
        """How many rows give each option, where a cell joins several of the same few. Otherwise empty."""
        sample = [part for cell in islice(self.values, _SAMPLE) for part in _options(cell)]
        cells = self.values.elements() if len(sample) > 2.5 * len(set(sample)) else ()
        return Counter(part for cell in cells for part in _options(cell))

    @property
    def is_constant(self) -> bool:
        """Whether every row of several says the same, as a product's name or a form's title does."""
        return len(self.values) == 1 and self.values.total() == len(self.table.rows) >= 3

    def share(self, cells: Sequence[str] | Mapping[str, object]) -> float:
        """What part of the answers these distinct cells make up."""
        return sum(self.values[cell] for cell in cells) / (self.values.total() or 1)


def _options(cell: str) -> list[str]:
    return [part.strip() for part in re.split(r"[;,](?![^(]*\))", cell[:500])]


def heading_words(heading: str) -> str:
    """A heading as lower-case words, however its exporter joined them."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading[:1000])
    nested = re.sub(r"\.(?:label|value)$", "", spaced)
    nested = re.sub(r"(?<=[a-z])[.:](?=[a-z])", ". ", nested) if " " not in heading else nested
    return folded(re.sub(r"[_*?？()]|(?<!\d)-(?! ?\d)", " ", nested))


def columns_of(table: Table) -> list[Column]:
    """The table's columns, from left to right."""
    pairs = zip(table.headings, table.codes, strict=True)
    return [Column(number, heading, code, table) for number, (heading, code) in enumerate(pairs, 1)]


def named(columns: list[Column], wanted: str) -> list[Column]:
    """The columns that a number or a heading names, else those whose heading holds the words."""
    text = folded(wanted)
    if text.isdecimal() and len(text) < 10:
        return [column for column in columns if column.number == int(text)]
    whole = [column for column in columns if text in (folded(column.written), folded(column.code))]
    return whole or [column for column in columns if text and text in folded(column.written)]


def with_role(columns: list[Column], role: str) -> Column | None:
    """The column whose heading best fits a role, such as `date` or `revenue`."""
    for pattern in map(re.compile, _ROLES[role]):
        for column in columns:
            names = (column.words, column.words.rpartition(". ")[2])
            if any(map(pattern.fullmatch, names)) and column.values:
                return column
    return None


def other_questions(columns: list[Column]) -> Iterator[Note]:
    """The questions that give no figure, with their commonest answers. Options may have a column each."""
    answered = (column for column in columns if column.values)
    for heading, (first, *others) in groupby(answered, _question):
        if len(heading) > 20 or heading.endswith(("?", "？")) or first.ticked:
            given = sum((column.values for column in others), first.ticked or first.values).most_common(5)
            # An answer that few gave may be somebody's details.
            common = [f"{one_line(without_contacts(cell[:200]), 60)} ({n:,})" for cell, n in given if n > 2]
            sample = "" if _NOT_THEIR_WORDS.search(first.words) else ", ".join(common)
            yield Note("counted" if sample else "unused", first.number, heading, sample=sample)


def _question(column: Column) -> str:
    return column.heading.removesuffix(f" - {next(iter(column.values))}")


def holds_dates(column: Column) -> bool:
    """Whether most of the column's first answers are dates."""
    cells = list(islice(column.values, 20))
    return sum(1 for cell in cells if day(cell, "dmy") or day(cell, "mdy")) * 2 > len(cells)


def first_with_dates(columns: list[Column]) -> Column | None:
    """A date column whose heading, in whatever language, did not give it away."""
    for column in columns[:5]:
        cells = list(column.values)[:20]
        if cells and all(map(is_date, cells)):
            return column
    return None


def holds_comments(column: Column) -> bool:
    """Whether respondents wrote this column in their own words."""
    if _NOT_THEIR_WORDS.search(column.words) or not column.values:
        return False
    cells = [cell[:500] for cell in list(column.values)[:_SAMPLE]]
    worded = [cell for cell in cells if not (is_number(cell) or yes_or_no(cell) is not None or is_date(cell))]
    if len(worded) * 2 < len(cells) or _is_a_checklist(column, cells):
        return False
    # Under a plain "Comment", "not bad" is a comment. Under a question, it is a point on a scale.
    if _ASKS_FOR_WORDS.search(column.words) and len(column.words.split()) <= 2:
        return True
    points = [cell for cell, answer in column.answers.items() if answer.level is not None or len(cell) <= 12]
    if column.share(points) > 0.8:
        return False
    if _ASKS_FOR_WORDS.search(column.words):
        # One option of a multiple-choice question repeats its own label.
        return not (len(cells) == 1 and column.written.endswith(cells[0]))
    varied = len(column.values) * 2 > column.values.total() or len(column.values) > _SAMPLE
    return varied and sum(1 for cell in cells if len(cell) > 12 and _PROSE.search(cell)) * 3 >= len(cells)


def _is_a_checklist(column: Column, cells: list[str]) -> bool:
    """Ticked options, joined into many combinations of the same few parts."""
    is_question = len(column.words.split()) > 3 or not _ASKS_FOR_WORDS.search(column.words)
    sentences = any(cell.endswith((".", "!", "。")) for cell in cells)
    return is_question and not sentences and len(cells) > 5 and bool(column.ticked)
