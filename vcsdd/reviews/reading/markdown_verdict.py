"""What a Markdown verdict, or a Markdown list of findings, says."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.routing import DIMENSIONS
from vcsdd.pipeline.text import one_line
from vcsdd.reviews.reading.markdown import applied_ids, is_finding_id, listed_findings, still_open
from vcsdd.reviews.reading.outline import Section, cells_of, label_of
from vcsdd.reviews.reading.story import review_boxes
from vcsdd.reviews.reading.verdicts import (
    LONGEST_SUMMARY,
    RULINGS,
    VERDICT,
    StatedVerdict,
    is_filled_in,
    json_judgement,
)
from vcsdd.reviews.reading.words import (
    admits_failure,
    chosen,
    excuses_failure,
    is_recounted,
    number_of,
    verdict_of,
)
from vcsdd.specs.ids import STORY_TITLE

_NUMBER_OR_ASIDE = re.compile(r"^[\d. ]+|\(.*")
_CAPITAL_ENDING = re.compile(r"[—–:(-]\W{0,5}([A-Z]{4,9}(?: [A-Z]{4,9})?|NOT [A-Z]{4,9})\W{0,4}$")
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
_SPEC_ANALYSIS = re.compile(r"(?i)\W*(?:spec(?:ification|.?kit)?|cross.artifact) (?:\w+ )?analy[sz]")
_RECAP = re.compile(r"recap|background|last (?:round|review|time)", re.IGNORECASE)


class _Statement(NamedTuple):
    """A label or heading that verdicts use. One of depth 1 speaks for the whole document."""

    field: str
    depth: int
    value: str


def markdown_judgement(
    front_matter: dict[Any, Any], document: Section, file: str, is_findings_file: bool = False
) -> StatedVerdict:
    """The verdict and the findings that a Markdown file states. Its front matter speaks first."""
    judgement = json_judgement(front_matter, file)
    sections, rows, stray_rows = listed_findings(document, file, is_findings_file)
    boxes = list(review_boxes(document, file))
    judgement.described += [*sections, *boxes]
    described = {entry.id for entry in sections}
    is_plain_list = is_findings_file and not sections
    for row in rows:
        is_own = row.id in described or "severity" in row.fields or (is_plain_list and is_finding_id(row.id))
        (judgement.mentioned if row.id and is_own else judgement.doubtful).append(row)
    judgement.doubtful += stray_rows
    judgement.unsettled += still_open(document, file)
    judgement.applied = set(applied_ids(document))
    judgement.forbids_inference |= any(map(_recommends_a_pass, document.walk()))
    titles = [section.heading for section in document.walk() if 0 < section.level < 3]
    judgement.is_titled_analysis = any(map(_SPEC_ANALYSIS.match, titles))
    stated = list(_statements(document))
    if any(map(STORY_TITLE.match, titles[:1])) and any(title.startswith("Tasks") for title in titles):
        # A story's own "Status: Approved" means that work on it may begin.
        stated = [statement for statement in stated if statement[:2] != ("outcome", 1)]
    about = {name: value for name, depth, value in reversed(stated) if depth == 1}
    if not judgement.is_unclear:
        judgement.verdict = judgement.verdict or _ruling(stated)
        _check_agreement(judgement, stated)
    if not (judgement.verdict or judgement.is_unclear) and any("status" not in box.fields for box in boxes):
        judgement.verdict = Verdict.FAIL
        judgement.notes.append("taken as FAIL, since review items are not ticked")
    if judgement.verdict is Verdict.PASS and (line := dissenting_line(document, file)):
        judgement.contradict(f'it says PASS, and also "{one_line(line, 80)}"')
    judgement.sprint = judgement.sprint or number_of(about.get("sprint"))
    judgement.iteration = judgement.iteration or number_of(about.get("iteration"))
    judgement.review_type = judgement.review_type or about.get("review_type", "").strip("*` ")
    titled = (section for section in document.walk() if VERDICT.field(section.heading) == "summary")
    judgement.summary = judgement.summary or _opening_words(next(titled, document))
    return judgement


def _recommends_a_pass(section: Section) -> bool:
    """A recommendation is too weak to open a gate, but a FAIL must not be inferred against it."""
    is_closing = section.level == 2 and section.heading.lower() in ("recommendation", "conclusion")
    return is_closing and any(verdict_of(line) is Verdict.PASS for line in section.prose[:1])


def _opening_words(section: Section) -> str:
    return "\n".join(line for part in section.walk() for line in part.prose)[:LONGEST_SUMMARY]


def _statements(document: Section) -> Iterator[_Statement]:
    for section in document.walk():
        if section.looks_back:
            continue
        prose, above = section.prose, max(section.level - 1, 1)
        if name := VERDICT.field(_NUMBER_OR_ASIDE.sub("", section.heading)):
            yield _Statement(name, above, next((line for line in prose if chosen(line).strip(" -*+")), ""))
        # A title such as "Spec review: FAIL".
        if section.level == 1 and (ending := _CAPITAL_ENDING.search(section.heading)):
            yield _Statement("outcome", 1, ending[1])
            yield _Statement("title", 1, ending[1])
        for line, depth in ((section.heading, above), *((line, max(section.level, 1)) for line in prose)):
            if (label := label_of(line)) and (name := VERDICT.field(label.name)):
                yield _Statement(name, depth, label.value)


def _check_agreement(judgement: StatedVerdict, stated: list[_Statement]) -> None:
    """Hold the verdict against every statement that speaks for the whole document."""
    headlines = [value for name, depth, value in stated if name in RULINGS[:2] and depth == 1]
    if judgement.verdict is None:
        headlines += (value for name, _, value in stated if name == "overall")
    titles = (value for name, _, value in stated if name == "title")
    verdicts = {judgement.verdict, *map(verdict_of, (*headlines, *titles))}
    results = {verdict_of(value) for name, depth, value in stated if name == "outcome" and depth == 1}
    mixed = [value for value in filter(is_filled_in, headlines) if admits_failure(value)]
    if {Verdict.PASS, Verdict.FAIL} <= verdicts or (
        Verdict.PASS in verdicts and (Verdict.FAIL in results or mixed)
    ):
        judgement.contradict("it states both PASS and FAIL as its verdict")
    elif judgement.verdict is None and any("pass" in value.lower() for value in mixed):
        judgement.contradict("its verdict names both PASS and FAIL")
    elif judgement.verdict is None:
        judgement.is_unclear = any(map(is_filled_in, headlines))


def _ruling(stated: list[_Statement]) -> Verdict | None:
    """The most prominent statement decides, since each dimension may have a verdict line too."""
    rulings: dict[tuple[bool, int, int], set[Verdict | None]] = {}
    for name, depth, value in stated:
        verdict = verdict_of(value)
        # A headline verdict that cannot be told must not give way to a dimension's PASS.
        if name in RULINGS and (verdict or (depth == 1 and name != "outcome")):
            rulings.setdefault((depth > 1, RULINGS.index(name), depth), set()).add(verdict)
    if not rulings:
        return None
    (is_in_a_part, rank, _), found = min(rulings.items())
    verdicts = found - {None}
    if is_in_a_part and RULINGS[rank] != "overall":
        return Verdict.FAIL if Verdict.FAIL in verdicts else None
    return verdicts.pop() if len(verdicts) == 1 else None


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
