"""Tell when an amendment asks less than the text that it replaces."""

import re
import unicodedata
from collections import Counter
from itertools import islice

from vcsdd.pipeline.text import one_line, some
from vcsdd.specs import ids
from vcsdd.specs.clarifications import MARKER
from vcsdd.specs.outline import Outline, SpecItem
from vcsdd.specs.parts import criteria

_OBLIGATION = re.compile(
    r"\b(?:must|shall|debe(?:n|rán?)?|deve(?:m|rá|rão|ono)?|doit|doivent|muss|müssen|moet(?:en)?|musi|måste"
    r"|долж(?:ен|на|но|ны)|повин(?:ен|на|ні)|phải)\b|必须|必須|应当|不得|な(?:ければ|くては)なら|てはなら|[해어여]야|يجب"
)
_PROHIBITION = re.compile(r"\b(?:must|shall)[\s*_]+(?:not|never)\b")
_PERMISSION = re.compile(r"\b(?:SHOULD|MAY|OPTIONAL(?:LY)?)\b")
_EXCEPTION = re.compile(
    r"\b(?:unless|except|excluding|apart from|other than|only (?:if|when)|best[- ]effort"
    r"|(?:try|attempt) to|(?:if|when|where)(?:ever)? (?:possible|practical|feasible|convenient))\b"
)
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_UNIT = (
    r"%|percent|[kmgt]i?b\b|bytes?\b|ms\b|milliseconds?|s\b|sec(?:ond)?s?\b|min(?:ute)?s?\b|h\b|hours?\b"
    r"|days?\b|weeks?\b|months?\b|years?\b|[km]\b|ミリ秒|毫秒|秒|分|時間|小时|日|天"
)
_UNIT_NAMES = {"percent": "%", "millisecond": "ms", "second": "s", "sec": "s", "minute": "min", "hour": "h"}
_NUMBER = re.compile(
    rf"((?<![\w-])-(?=\d))?(\d+(?:[.,]\d+)*|\b(?:{'|'.join(_SPELLED[2:])})\b)[ -]?({_UNIT})?"
)
# The words before and after a number that say on which side of it the limit lies.
_BOUNDS = {
    "at most": ("<=|≤|at most|no more than|up to|within", "or (?:less|fewer)|以下|以内"),
    "at least": (">=|≥|at least|no (?:less|fewer) than", "or more|以上"),
    "under": ("<|under|below|(?<!no )(?:less|fewer) than", "未満"),
    "over": ("(?<![-=])>|over|above|(?<!no )more than", "超"),
}
_LINE_OPENING = re.compile(r"(?m)^[ \t]*(?:\d{1,9}[.)] |#+ [\d.]+ )")
# Of an old criterion's words, the share that a new one must have to count as its rewording.
_SAME_CRITERION = 0.6
_MOST_COMPARED = 200


def weakenings(before: Outline, old: SpecItem, after: Outline, new: SpecItem) -> list[str]:
    """List the ways in which `new` asks less than `old`, each as a phrase that follows "It"."""
    found = []
    kept = {definition.id for definition in after.definitions}
    if gone := [definition.id for definition in before.inside(old) if definition.id not in kept]:
        found.append(f"removes {some(gone)}")
    if lost := _lost_criteria(criteria(before, old), criteria(after, new)):
        more = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
        found.append(f'removes the criterion "{one_line(lost[0], 60)}"{more}')
    was, now = _prose(before.text_of(old)), _prose(after.text_of(new))
    if _softens(was, now):
        found.append("softens a MUST or SHALL")
    if added := Counter(_EXCEPTION.findall(now.lower())) - Counter(_EXCEPTION.findall(was.lower())):
        found.append(f'adds an exception with "{min(added)}"')
    if changed := _changed_numbers(was.lower(), now.lower()):
        found.append(f"changes the number {some(changed)}")
    elif moved := _moved_bounds(was.lower(), now.lower()):
        found.append(f'changes the limit "{moved[0]}"')
    return found


def _prose(text: str) -> str:
    """What a requirement asks: not its open questions, comments, ids or the numbers of its lists."""
    text = MARKER.sub("", unicodedata.normalize("NFKC", text))
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)|~~[^~\n]+~~", "", text)
    return ids.REFERENCE.sub("", _LINE_OPENING.sub("", text))


def _softens(was: str, now: str) -> bool:
    def fewer(pattern: re.Pattern[str]) -> bool:
        return len(pattern.findall(now.lower())) < len(pattern.findall(was.lower()))

    # "MUST log" can become "MAY log, and MUST start": as many MUSTs, but not the same ones.
    permitted = set(re.findall(rf"{_PERMISSION.pattern}\W+(\w+)", now))
    required = [set(re.findall(r"\b(?:must|shall)\W+(\w+)", text.lower())) for text in (was, now)]
    return fewer(_OBLIGATION) or fewer(_PROHIBITION) or bool(permitted & (required[0] - required[1]))


def _changed_numbers(was: str, now: str) -> list[str]:
    old, new = _numbers(was), _numbers(now)
    if one_line(_NUMBER.sub("#", was)) == one_line(_NUMBER.sub("#", now)):
        # The same sentence: two numbers may have changed places.
        return [number for number, other in zip(old, new, strict=False) if number != other]
    return list(Counter(old) - Counter(new))


def _moved_bounds(was: str, now: str) -> list[str]:
    """As from "$50 or more" to "over $50": the same number, and another limit."""
    old, new = _bounds(was), _bounds(now)
    gained = {number for _, number in new - old}
    return sorted(f"{bound} {number}" for bound, number in old - new if number in gained)


def _bounds(text: str) -> set[tuple[str, str]]:
    return {
        (bound, found[2])
        for found in islice(_NUMBER.finditer(text), _MOST_COMPARED)
        for bound, (before, after) in _BOUNDS.items()
        if re.search(rf"(?<![a-z])(?:{before}) ?[$€£¥]?$", text[max(0, found.start() - 20) : found.start()])
        or re.match(rf" ?(?:[a-z]+ )?(?:{after})", text[found.end() : found.end() + 30])
    }


def _numbers(text: str) -> list[str]:
    """Each with its unit, so that 200 ms is not 200 s."""
    numbers = []
    for sign, number, unit in _NUMBER.findall(text):
        digits = str(_SPELLED.index(number)) if number in _SPELLED else re.sub(r",(?=\d{3}\b)", "", number)
        singular = unit.removesuffix("s") if len(unit) > 2 else unit
        numbers.append(f"{sign}{digits} {_UNIT_NAMES.get(singular, singular)}".strip())
    return numbers


def _lost_criteria(old: list[str], new: list[str]) -> list[str]:
    spare = [_words(element) for element in (Counter(new) - Counter(old)).elements()]
    lost = []
    for criterion in (Counter(old) - Counter(new)).elements():
        words = _words(criterion)
        closest = max(spare[:_MOST_COMPARED], key=lambda candidate: len(candidate & words), default=None)
        if closest is not None and len(closest & words) >= _SAME_CRITERION * len(words):
            spare.remove(closest)
        elif words:
            lost.append(criterion)
    return lost


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", _prose(text).lower()))
