"""Read answers on a scale, whether numbers, words, or numbers with words at the ends."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from vcsdd.voice.cells import folded, is_scientific


class Scale(StrEnum):
    """The kinds of score that a survey or a review gives."""

    NPS = "nps"
    CSAT = "csat"
    CES = "ces"
    STARS = "stars"
    # No, maybe or yes.
    RECOMMEND = "recommend"

    @property
    def lowest(self) -> int:
        return 0 if self is Scale.NPS else 1

    @property
    def highest(self) -> int:
        return {Scale.NPS: 10, Scale.CES: 7, Scale.RECOMMEND: 3}.get(self, 5)

    def sentiment(self, score: int) -> int:
        """1, 0 or -1: what a respondent's own score says."""
        worst_neutral, best_neutral = (7, 8) if self is Scale.NPS else ((1 + self.highest) // 2,) * 2
        return (score > best_neutral) - (score < worst_neutral)


@dataclass(frozen=True, slots=True)
class ScaleAnswer:
    """`level` is what its words say, from -4 (extremely bad) to 4, and `family` which words they are."""

    number: float | None = None
    level: int | None = None
    family: str = ""
    out_of: int | None = None


_FAMILIES = {
    "satisfaction": ("satisfied|happy|pleased|満足", "(?:dis|un)satisfied|unhappy|displeased|不満足?"),
    "ease": ("easy|簡単|容易", "difficult|hard|難し|困難"),
    "agreement": ("agree|そう思|同意|当てはま", "disagree"),
    "likelihood": ("likely|お?[勧薦]め|おすすめ", "unlikely"),
    "quality": ("good|良|よ", "poor|bad|悪"),
}
_STRENGTHS = {
    4: "extremely|completely|totally|非常に|極めて",
    3: "very|strongly|highly|とても|大変|たいへん|かなり|強く|ぜひ|全く|まったく",
    2: "moderately|mostly|quite|fairly|",
    1: "somewhat|slightly|rather|a little|やや|少し|まあ|まあまあ"
    "|おおむね|どちらかと(?:いえば|言えば|いうと)",
    -1: "not so|not very|not too|あまり",
    -2: "not",
    -3: "not at all",
}
_LABELS = [
    (re.compile(rf"(?:{modifier}) ?(?:{words})([ぁ-ん]{{0,8}}| at all)"), family, sign, strength)
    for family, sides in _FAMILIES.items()
    for words, sign in zip(sides, (1, -1), strict=True)
    for strength, modifier in _STRENGTHS.items()
]
_MIDDLE = re.compile(r"neutral|neither .*|undecided|average|fair|ok|okay|普通|ふつう|どちら(?:でも|とも).*")
_WHOLE_LABELS = {
    "excellent": ScaleAnswer(level=4, family="quality"),
    "terrible": ScaleAnswer(level=-4, family="quality"),
    **{face: ScaleAnswer(number=score) for score, face in enumerate("😞🙁😐🙂😄", 1)},
}
_NUMBERED = re.compile(
    r"(\D*?)((?<!\w)-)?(\d{1,3}(?:[.,]\d+)?)(?: ?(?:/|out of|of) ?(\d{1,3})(?:\.0+)?)?(\D*)"
)
_PUNCTUATION = " -–—:=().,[]、。!"
_RECOMMENDATIONS = {
    2: "maybe|perhaps|possibly|might(?: or might not)?|not sure|unsure|(?:it )?depends|(?:i )?don.?t know"
    "|vielleicht|peut-être|tal vez|[わ分]からない",
    1: "(?:definitely|probably|absolutely) (?:would )?not|no|never|false|nein|non|いいえ",
    3: "yes|(?:definitely|probably|absolutely)(?: yes| would)?|true|ja|oui|s[ií]|はい",
}


def recommendation(cell: str) -> int | None:
    """3, 2 or 1 for words that say yes, maybe or no, such as "Yes, often" and "Very unlikely"."""
    opening = re.split("[,、(]| - ", folded(cell[:80]))[0].strip(_PUNCTUATION)
    if (answer := _in_words(opening)) and answer.level is not None:
        return 2 + (answer.level > 0) - (answer.level < 0)
    return next((score for score, words in _RECOMMENDATIONS.items() if re.fullmatch(words, opening)), None)


def read_answer(cell: str) -> ScaleAnswer | None:
    """What a cell says as a point on some scale, or None if it is not one."""
    text = folded(cell).replace("\ufe0f", "") if len(cell) <= 80 else ""
    if re.fullmatch("[★⭐]+☆*", text):
        return ScaleAnswer(number=len(text.rstrip("☆")))
    if is_scientific(text):
        return ScaleAnswer(number=float(text))
    found = _NUMBERED.fullmatch(text)
    if not found:
        return _in_words(text)
    words = _in_words(found[1] + found[5]) or ScaleAnswer()
    number = float(found[3].replace(",", ".")) * (-1 if found[2] else 1)
    return ScaleAnswer(number, words.level, words.family, int(found[4]) if found[4] else None)


def _in_words(text: str) -> ScaleAnswer | None:
    text = text.strip(_PUNCTUATION)
    if text in _WHOLE_LABELS or not text:
        return _WHOLE_LABELS.get(text)
    text = re.sub("[\u2600-\u27bf\U0001f300-\U0001faff]", "", text).strip()
    if _MIDDLE.fullmatch(text):
        return ScaleAnswer(level=0)
    for label, family, sign, strength in _LABELS:
        if found := label.fullmatch(text):
            if found[1] == " at all":
                strength = -3
            elif re.search("ない|なかった|ません", found[1]):
                strength = -abs(strength)
            return ScaleAnswer(level=sign * strength, family=family)
    return None


def scores(answers: dict[str, ScaleAnswer], scale: Scale, heading: str) -> dict[str, int]:
    """The score of each distinct cell that is on the scale. Higher is always better."""
    numbered = {cell: answer for cell, answer in answers.items() if answer.number is not None}
    worded = {cell: answer.level or 0 for cell, answer in answers.items() if answer.number is None}
    backwards = runs_backwards(numbered.values(), scale, heading)
    found = {}
    for cell, answer in numbered.items():
        number = int(answer.number or 0)
        if number == answer.number and scale.lowest <= number <= scale.highest:
            found[cell] = scale.lowest + scale.highest - number if backwards else number
    if scale is Scale.NPS or _is_numeric(numbered.values()):
        return found | _scale_ends(worded, scale)
    steps = _word_steps(set(worded.values()), scale)
    return found | {cell: steps[level] for cell, level in worded.items()}


def runs_backwards(answers: Iterable[ScaleAnswer], scale: Scale, heading: str) -> bool:
    """Whether 1 is the best answer, by its own label or by the heading's."""
    if scale is Scale.NPS:
        return False
    stated = re.search(
        r"(?<![\d.])1 ?(?:=|:|-|is|being|means|が|\() ?([^\d,;()、]{2,40}?)(?: and |[,;).、]| ?\d|$)", heading
    )
    best = [_in_words(stated[1])] if stated else [answer for answer in answers if answer.number == 1]
    return any(answer and (answer.level or 0) > 0 for answer in best)


def _is_numeric(answers: Iterable[ScaleAnswer]) -> bool:
    return any(answer.level is None for answer in answers)


def _scale_ends(worded: dict[str, int], scale: Scale) -> dict[str, int]:
    """Among numbers, a word can stand only for an end of the scale or for its middle."""
    levels = [0, *worded.values()]
    places = {max(levels): scale.highest, min(levels): scale.lowest, 0: (scale.lowest + scale.highest) // 2}
    return {cell: places[level] for cell, level in worded.items() if level in places}


def _word_steps(levels: set[int], scale: Scale) -> dict[int, int]:
    if scale is Scale.CES:
        return {level: 4 + max(-3, min(3, level)) for level in levels}
    if {3, 4} <= levels:
        # "Extremely" above "very": a scale that climbs from nothing, with no neutral middle.
        steps = {4: 5, 3: 4, 2: 3, 1: 2 if 2 in levels else 3, 0: 2 if 2 in levels else 3, -1: 2, -2: 2}
        return {level: steps.get(level, 1) for level in levels}
    strengths = set(map(abs, levels))
    # With "somewhat satisfied" and no "very", plain "satisfied" is the top.
    end = 2 if 1 in strengths and max(strengths) == 2 else 3
    return {level: 3 + ((level > 0) - (level < 0)) * (2 if abs(level) >= end else 1) for level in levels}
