"""Recognise the questions that give a score, and say why a near miss is not one."""

import re
from dataclasses import dataclass

from vcsdd.voice.cells import folded
from vcsdd.voice.columns import Column, heading_words
from vcsdd.voice.notes import Note
from vcsdd.voice.scales import Scale, recommendation, runs_backwards, scores

# With fewer answers than this, a scale's unused top end proves nothing.
_ENOUGH_ANSWERS = 20
_NAMES = {
    Scale.NPS: re.compile(r"(?<![a-z])(?:[et]?nps|net promoter|ltr)(?![a-z])"),
    Scale.CSAT: re.compile(r"(?<![a-z])[co]?sat(?![a-z])(?<!^sat)(?<! sat)"),
    Scale.CES: re.compile(r"(?<![a-z])(?:ces|customer effort|effort score)(?![a-z])(?! [a-z]+s\b)"),
    Scale.STARS: re.compile(r"\bstars?\b|reviews?\b|星|レビュー"),
}
_QUESTIONS = {
    Scale.NPS: re.compile(
        r"recc?omm?[aei]e?nd|raccomand|empfehl|aanbevel|[勧薦奨]め|すすめ|ススメ|推[奨薦荐]|추천"
    ),
    Scale.CSAT: re.compile(r"satisf|zufrieden|soddisf|tevreden|how (?:happy|pleased)|満足|满意|만족"),
    Scale.CES: re.compile(r"how easy|made it easy|\bease\b|^effort$|簡単|容易"),
    Scale.STARS: re.compile(
        r"^(?:.*\. )?(?:star rating|stars?|(?:overall |review |app |user )?rating|星の?数?|評価)$"
    ),
}
# Not "Did a friend recommend us?", nor "Were the recommendations useful?".
_WOULD_RECOMMEND = re.compile(
    r"\b(?:would|will|do you|likely)\b.*\brecc?omm?end\b|^recommend(?:ed)?$"
    r"|empfehlen|recommanderiez|recomendar[ií]a|(?:[勧薦]め|すすめ|ススメ).{0,8}(?:ます|たい)"
)
_OVERALL_RATING = re.compile(
    r"\b(?:rate|rating)\b.*\b(?:overall|experience)\b|\boverall\b.*\b(?:rate|rating|experience)\b"
)
_BARE_SCORE = re.compile(r"(?:.*\. )?(?:score|rating|answer|response|value|スコア|点数|評価)")
_DERIVED = re.compile(
    r"nps group|\b(?:group|category|type|bucket|class|comments?|reason|date|id|count)$|^why\b"
)
_STATED_RANGE = re.compile(
    r"(?<![\d.])([01]) ?(?:\D{0,40}?(?:to|and|through|から)|[-–~〜]) ?(100|10|[3-7])(?!\d)"
)
_OVERALL = re.compile("overall|in general|as a whole|総合|全体|全般")
_BARE_NAME = re.compile(
    "(?:customer )?(?:satisfaction|nps|csat|ces|rating|stars)(?: score)?|満足度|推奨度|評価"
)
_EARLIER = re.compile(
    r"\b(?:previous|prior|before|baseline|last (?:year|quarter|month))\b|前回|昨年|前年|以前"
)
# "Q2" at the start of a heading is more often the number of a question than a quarter.
_PERIOD = re.compile(
    r"(?<!\d)(?P<year>20\d\d)(?!\d)|(?:(?<= )[qh]|^[qh](?=\d 20)|wave |round )(?P<part>\d)\b"
)
_WORDS = {Scale.CSAT: {"satisfaction", "quality", "agreement"}, Scale.CES: {"ease", "agreement"}}


@dataclass(frozen=True)
class Question:
    """`scores` holds each distinct cell that counts."""

    scale: Scale
    column: Column
    scores: dict[str, int]
    backwards: bool


def read_question(column: Column, scale: Scale) -> Question:
    """Read a column's answers as scores on this scale."""
    heading = folded(column.written)
    backwards = runs_backwards(column.answers.values(), scale, heading)
    return Question(scale, column, scores(column.answers, scale, heading), backwards)


def recognise(columns: list[Column], scale: Scale, notes: list[Note]) -> Question | None:
    """The best column for this scale. Other candidates, and lookalikes, are added to `notes`."""
    if scale is Scale.RECOMMEND:
        return _recommendation_in_words(columns)
    fitting, misses = [], []
    for column in columns:
        if not _is_asked(column, scale):
            continue
        question = read_question(column, scale)
        if _fits(question):
            fitting.append(question)
        elif len(column.values) <= 101 and _is_named(column, scale, or_asked=True) and _is_closed(column):
            is_in_range = column.share(question.scores) > 0.9 and column.share(column.numbered) > 0.5
            code = "doubtful_scale" if is_in_range else "other_scale"
            misses.append(Note(code, column.number, column.heading, scale, sample=column.sample))
    if not fitting:
        notes += misses[:3]
        return None
    best, *others = sorted(fitting, key=_rank)
    notes += (Note("also_fits", other.column.number, other.column.heading, scale) for other in others[:5])
    return best


def _recommendation_in_words(columns: list[Column]) -> Question | None:
    """The first "Would you recommend us?" that is answered with a yes, a maybe or a no."""
    for column in (column for column in columns if _WOULD_RECOMMEND.search(column.words)):
        found = {cell: score for cell in column.values if (score := recommendation(cell))}
        if column.share(found) > 0.8:
            return Question(Scale.RECOMMEND, column, found, backwards=False)
    return None


def likely_nps(columns: list[Column]) -> Question | None:
    """NPS tools head their column just "score". Only its answers, from 0 to 10, give it away."""
    for column in columns:
        if column.words == "score" and _fits(question := read_question(column, Scale.NPS)):
            return question if max(question.scores.values()) > Scale.CES.highest else None
    return None


def unnamed_scores(columns: list[Column]) -> list[Note]:
    """Columns called just "score", which could be on any scale."""
    bare = [column for column in columns if _BARE_SCORE.fullmatch(column.words)]
    return [
        Note("unnamed_score", column.number, column.heading, sample=column.sample)
        for column in bare
        if column.share(column.answers) > 0.8
    ]


def _is_named(column: Column, scale: Scale, or_asked: bool = False) -> bool:
    names = (column.words, heading_words(column.code))
    named = scale is not Scale.STARS and any(map(_NAMES[scale].search, names))
    return named or (or_asked and any(map(_QUESTIONS[scale].search, names)))


def _is_closed(column: Column) -> bool:
    """Whether people picked their answers from a list, and did not write them."""
    return column.share([cell for cell in column.values if len(cell) <= 30]) > 0.8


def _is_asked(column: Column, scale: Scale) -> bool:
    if _DERIVED.search(column.words) or heading_words(column.code).endswith("nps group") or not column.values:
        return False
    if _is_named(column, scale, or_asked=True):
        return True
    if _BARE_SCORE.fullmatch(column.words):
        # The file's name, or a heading beside it such as "NPS comment", says which survey this is.
        context = heading_words(" ".join([column.table.stem, *column.table.headings[:30]]))
        if _NAMES[scale].search(context):
            return True
    if scale is Scale.CSAT and _OVERALL_RATING.search(column.words):
        return True
    own_words = {Scale.CSAT: "satisfaction", Scale.CES: "ease"}.get(scale)
    if own_words is None or len(column.values) > 12:
        return False
    return column.share([cell for cell, answer in column.answers.items() if answer.family == own_words]) > 0.5


def _fits(question: Question) -> bool:
    column, scale = question.column, question.scale
    answers = column.answers.values()
    numbers = column.numbered
    if column.share(question.scores) <= 0.5:
        return False
    if not numbers:
        return {answer.family for answer in answers} - {""} <= _WORDS.get(scale, set()) and scale in _WORDS
    stated = _STATED_RANGE.search(folded(column.written))
    top = int(stated[2]) if stated else next((answer.out_of for answer in answers if answer.out_of), None)
    if top:
        return top == scale.highest
    # A typing slip is one odd answer; a longer scale has several above the top.
    above = [cell for cell, number in numbers.items() if scale.highest < number <= 100]
    if column.share(above) > 0.1 and (
        sum(column.values[cell] for cell in above) > 1 or not _is_named(column, scale)
    ):
        return False
    return _reaches_the_top(question)


def _reaches_the_top(question: Question) -> bool:
    """Whether the answers rule out a shorter scale, such as "would you recommend us" from 1 to 5."""
    column, scale = question.column, question.scale
    labelled_top = [
        answer.number for answer in column.answers.values() if answer.number and (answer.level or 0) >= 3
    ]
    if labelled_top and not question.backwards and max(labelled_top) < scale.highest - 1:
        return False
    if scale is Scale.NPS and _is_named(column, scale):
        # An NPS has no other scale, however low its answers.
        return True
    few = column.values.total() < _ENOUGH_ANSWERS
    if (
        scale.highest == 5
        or (few and _is_named(column, scale))
        or (few and _BARE_SCORE.fullmatch(column.words))
    ):
        return True
    highest = max((column.answers[cell].number or 0 for cell in question.scores), default=0)
    has_zero = 0 in question.scores.values()
    return highest > 7 or (highest > 5 and (few or has_zero or scale is Scale.CES))


def _rank(question: Question) -> tuple[object, ...]:
    """The overall question comes first, and then the latest."""
    column = question.column
    is_overall = _OVERALL.search(column.words) or _BARE_NAME.fullmatch(
        _PERIOD.sub("", column.words).strip(" -")
    )
    periods = [found.groupdict(default="0") for found in _PERIOD.finditer(column.words)]
    latest = [max((int(period[part]) for period in periods), default=0) for part in ("year", "part")]
    return (
        _EARLIER.search(column.words) is not None,
        not is_overall,
        [-number for number in latest],
        not _is_named(column, question.scale),
        not _is_named(column, question.scale, or_asked=True),
        column.number,
    )
