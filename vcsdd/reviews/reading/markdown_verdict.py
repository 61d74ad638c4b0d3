"""What a Markdown verdict, or a Markdown list of findings, says."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.text import one_line
from vcsdd.reviews.reading.dissent import dissenting_line
from vcsdd.reviews.reading.markdown import applied_ids, is_finding_id, listed_findings, still_open
from vcsdd.reviews.reading.outline import Section, label_of
from vcsdd.reviews.reading.verdicts import (
    LONGEST_SUMMARY,
    RULINGS,
    VERDICT,
    StatedVerdict,
    is_filled_in,
    json_judgement,
)
from vcsdd.reviews.reading.words import admits_failure, chosen, number_of, verdict_of

_NUMBER_OR_ASIDE = re.compile(r"^[\d. ]+|\(.*")
_CAPITAL_ENDING = re.compile(r"[—–:(-]\W{0,5}([A-Z]{4,9}(?: [A-Z]{4,9})?|NOT [A-Z]{4,9})\W{0,4}$")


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
    judgement.described += sections
    described = {entry.id for entry in sections}
    is_plain_list = is_findings_file and not sections
    for row in rows:
        is_own = row.id in described or "severity" in row.fields or (is_plain_list and is_finding_id(row.id))
        (judgement.mentioned if row.id and is_own else judgement.doubtful).append(row)
    judgement.doubtful += stray_rows
    judgement.unsettled += still_open(document, file)
    judgement.applied = set(applied_ids(document))
    judgement.forbids_inference |= any(map(_recommends_a_pass, document.walk()))
    stated = list(_statements(document))
    about = {name: value for name, depth, value in reversed(stated) if depth == 1}
    if not judgement.is_unclear:
        judgement.verdict = judgement.verdict or _ruling(stated)
        _check_agreement(judgement, stated)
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
