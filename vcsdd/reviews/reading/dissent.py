"""Find where a Markdown review that says PASS also says FAIL, other than of an earlier round."""

import re
from collections.abc import Iterator

from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.routing import DIMENSIONS
from vcsdd.reviews.reading.outline import Section, cells_of
from vcsdd.reviews.reading.words import chosen, excuses_failure, is_recounted, verdict_of

_LONGEST_LINE = 1000
_DIMENSION = "|".join(name.replace("_", "[-_ ]?") for name in DIMENSIONS)
_NAMES_A_DIMENSION = re.compile(_DIMENSION, re.IGNORECASE)
_JUDGED = rf"verdict|overall|conclusion|判定|{_DIMENSION}"
_NAMES_A_JUDGEMENT = re.compile(rf"{_JUDGED}|summary|final|update|addendum|correction", re.IGNORECASE)
# What stands just before a verdict, as in "Revised verdict:" or "I change my verdict to".
_LEAD_IN = re.compile(
    rf"(?:{_JUDGED}|^[\W_]*(?:update|correction|edit|recommendation))[*_ ]*(?:\([^()]*\)[*_ ]*)?"
    r"(?:[:：=|—–-]|(?:is|to|changed|changes|now|therefore)\b|[*_ ])*?"
    r"(?:[:：=|—–]|- |\b(?:is|to|now|therefore) )",
    re.IGNORECASE,
)
_RESULT = re.compile(r"^[\W_]*(?:(?:result|status|decision|outcome)[*_ ]*[:：]|(?=FAIL(?:ED)?\b))", re.I)
_ONLY_FAIL = re.compile(r"[\W_]*FAIL(?:ED)?[\W_]*")
# "Fail fast" and "failed logins" are prose.
_GOES_ON_AS_PROSE = re.compile(r"[\W_]*(?:[Ff]ail|[Rr]eject)(?:ed)?[- ]\w")
_QUOTED_CODE = re.compile(r"`[^`]*[:=][^`]*`")
_NUMBERED = re.compile(r"(?<![a-z])(?:(sprint)|iter(?:ation)?|round|attempt)[-_ :*#]{0,5}(\d{1,6})", re.I)
_RECAP = re.compile(r"recap|background|last (?:round|review|time)", re.IGNORECASE)


def dissenting_line(document: Section, file: str) -> str | None:
    """The first line that fails the whole review, or one of its dimensions with no reason to pass anyway."""
    sections = list(_present_sections(document, file))
    is_excused = any(excuses_failure(line) for section in sections for line in section.prose)
    for section in sections:
        if is_excused and _NAMES_A_DIMENSION.search(section.heading):
            continue
        is_judging = section.level < 2 or bool(_NAMES_A_JUDGEMENT.search(section.heading))
        for line in (section.heading, *section.prose):
            if is_excused and _NAMES_A_DIMENSION.search(line):
                continue
            if _says_fail(_QUOTED_CODE.sub("", chosen(line[:_LONGEST_LINE])), is_judging):
                return line
    return None


def _says_fail(line: str, is_judging: bool) -> bool:
    """Elsewhere than under a heading that judges, "Result: FAIL" may be a red test run's."""
    # A row may hold one column for each round.
    if any(verdict_of(cell) is Verdict.PASS for cell in cells_of(line)):
        return False
    if is_judging and _ONLY_FAIL.fullmatch(line):
        return True
    for sentence in line.split(". "):
        for lead_in in (*_LEAD_IN.finditer(sentence), *(_RESULT.finditer(sentence) if is_judging else ())):
            rest = sentence[lead_in.end() :]
            if verdict_of(rest) is Verdict.FAIL and not _GOES_ON_AS_PROSE.match(rest):
                # The reason that follows a FAIL may well mention the past.
                return not is_recounted(sentence[: lead_in.end()] + re.split(r"[—–;:]| - ", rest)[0])
    return False


def _present_sections(document: Section, file: str) -> Iterator[Section]:
    """All but those about earlier rounds, such as "Round 1" in a review of round 2."""
    opening = [line for section in document.walk() if section.level < 2 for line in section.prose]
    names = [file.rpartition("/reviews/")[2], *opening, *(section.heading for section in document.walk())]
    newest = {True: 0, False: 2}
    for sprint, number in _NUMBERED.findall("\n".join(names)):
        newest[bool(sprint)] = max(newest[bool(sprint)], int(number))

    def visit(section: Section) -> Iterator[Section]:
        numbers = {bool(sprint): int(number) for sprint, number in _NUMBERED.findall(section.heading)}
        is_older = any(number < newest[is_sprint] for is_sprint, number in numbers.items())
        if section.level < 2 or not (section.looks_back or is_older or _RECAP.search(section.heading)):
            yield section
            for child in section.children:
                yield from visit(child)

    return visit(document)
