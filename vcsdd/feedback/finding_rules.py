"""Explain a finding from its own words, and propose the amendment that it calls for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vcsdd.codebase.output import cleaned
from vcsdd.codebase.passages import Code
from vcsdd.feedback.explained import MAX_LOCATIONS, Explained, concerned
from vcsdd.feedback.records import FailureAnalysis
from vcsdd.pipeline.findings import Evidence, Finding, SpecAmendment
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import one_line, some, visible
from vcsdd.specs.folder import Requirement, Spec

MAX_FINDING_CHARACTERS = 4000
_QUESTION_CHARACTERS = 600
_QUOTED_PLACES = 3
_QUOTED_LINES = 20
# Brackets would end the marker early, and a comment's opening would hide the rest of the file.
_INSIDE_MARKER = str.maketrans({"[": "(", "]": ")"})
# The plugin's schema has no key for advice, so reviewers write it into the description.
_ADVICE = re.compile(r"(?i)\n\**(?:suggested fix|recommendation|fix)\**:\** *(.+?)(?=\n\n|\Z)", re.DOTALL)

_NEXT_STEPS = {
    Phase.SPEC: "Decide what should happen, write it into {requirements} as a testable criterion, and remove "
    "any [NEEDS CLARIFICATION] marker for {id}.",
    Phase.ARCHITECTURE: "Revise the verification architecture so that it covers this for {requirements}.",
    Phase.RED: "Write or strengthen a test that would catch this{at}. It may pass at once on right code.",
    Phase.GREEN: "Correct the code{at} so that it does what {requirements} says.",
    Phase.REFACTOR: "Restructure the code{at} without changing its behaviour, and keep the tests passing.",
    Phase.HARDENING: "Add or repair the proof{at}, run it and record its result.",
    None: "Revise what was reviewed{at}, then have it reviewed again.",
}


def explain_finding(tracked: TrackedFinding, spec: Spec, code: Code) -> Explained:
    """Explain a finding by rules, with the code and the requirements that it cites."""
    finding = _with_advice_apart(tracked.finding)
    requirements = concerned(_requirements(finding, spec))
    places = [
        replace(place, path=code.resolve(place.path) or place.path)
        for place in finding.evidence[:MAX_LOCATIONS]
    ]
    # Lines of the spec reach a model as requirements, and move whenever it is amended.
    in_code = [place for place in places if not place.path.lower().endswith(".md")]
    failure = FailureAnalysis(
        check_name=finding.id,
        root_cause=_words(finding.description) or f"{finding.id} has no description.",
        suggestion=_words(finding.advice) or _next_step(tracked, requirements, places),
        category=finding.category or finding.dimension or "uncategorised",
        severity=finding.severity.suggestion_level,
        spec_amendment=rules_amendments([tracked], spec).get(tracked.key),
        locations=[place.location for place in places] or ([finding.file] if finding.file else []),
        keys=[tracked.key],
        excerpt=_excerpt(places, in_code, code),
    )
    return Explained(
        failure,
        names=[finding.id, tracked.key],
        report=_report(tracked, places),
        passages=[passage for place in in_code if (passage := code.around(place))],
        requirements=requirements,
        is_finding=True,
        has_own_amendment=finding.amendment is not None,
    )


def rules_amendments(findings: Sequence[TrackedFinding], spec: Spec) -> dict[str, SpecAmendment]:
    """The amendment that each finding calls for, by the finding's key.

    The rules never invent a requirement: they leave the question where a person will meet it.
    """
    unsettled = {
        tracked.key: _with_advice_apart(tracked.finding)
        for tracked in findings
        if tracked.route is Phase.SPEC and not tracked.finding.amendment and spec.requirements_file
    }
    words = [
        f"{finding.id}: {_words(finding.description) or 'see the review'}" for finding in unsettled.values()
    ]
    questions = dict(zip(unsettled, cleaned(words), strict=True))
    amendments = {}
    for tracked in findings:
        if tracked.finding.amendment:
            amendments[tracked.key] = tracked.finding.amendment
        elif tracked.key in questions:
            amendments[tracked.key] = _clarification(unsettled[tracked.key], questions[tracked.key], spec)
    return amendments


def _clarification(finding: Finding, question: str, spec: Spec) -> SpecAmendment:
    requirement = next(
        (
            requirement
            for requirement in _requirements(finding, spec)
            if requirement and spec.find(requirement.id)
        ),
        None,
    )
    file = requirement.file if requirement else spec.requirements_file
    assert file is not None
    question = visible(one_line(question, _QUESTION_CHARACTERS)).translate(_INSIDE_MARKER)
    return SpecAmendment(
        "/".join(file.parts[len(spec.directory.parts) :]),
        requirement.id if requirement else "Open Questions",
        "add",
        f"[NEEDS CLARIFICATION: {question.replace('<!--', '<! --')}]",
    )


def _requirements(finding: Finding, spec: Spec) -> Iterator[Requirement | None]:
    """Those that it names come first: cited line numbers go out of date."""
    places = finding.evidence[:MAX_LOCATIONS]
    yield from map(spec.find, finding.requirements)
    if finding.amendment:
        yield spec.find(finding.amendment.section)
    yield from spec.cited_in(_words(finding.description))
    yield from (spec.at(place.path, place.start_line) for place in places if place.start_line)
    yield from spec.cited_in("\n".join(map(_words, [finding.advice, *(place.snippet for place in places)])))


def _with_advice_apart(finding: Finding) -> Finding:
    found = None if finding.advice else _ADVICE.search(finding.description)
    if found is None:
        return finding
    rest = finding.description[: found.start()].rstrip() + finding.description[found.end() :]
    return replace(finding, description=rest, advice=found[1])


def _words(text: str) -> str:
    text = text.strip()
    return text if len(text) <= MAX_FINDING_CHARACTERS else text[:MAX_FINDING_CHARACTERS] + "…"


def _next_step(tracked: TrackedFinding, requirements: list[Requirement], places: list[Evidence]) -> str:
    return _NEXT_STEPS.get(tracked.route, _NEXT_STEPS[None]).format(
        id=tracked.finding.id,
        requirements=some([requirement.id for requirement in requirements], 3) or "the spec",
        at=f" (see {places[0].location})" if places else "",
    )


def _excerpt(places: list[Evidence], in_code: list[Evidence], code: Code) -> str:
    """What the reviewer quoted, or else the cited lines as they are now."""
    quotes = []
    for place in places:
        cited = code.cited(place) if place in in_code and not place.snippet else None
        if text := cited.numbered if cited else _words(place.snippet):
            quotes.append("\n".join([f"{place.location}:", *text.split("\n")[:_QUOTED_LINES]]))
    return "\n\n".join(quotes[:_QUOTED_PLACES])


def _report(tracked: TrackedFinding, places: list[Evidence]) -> str:
    finding = tracked.finding
    facts = {
        "A reviewer's finding": f"{finding.severity}, {finding.category or 'no category'}",
        "To be fixed in": tracked.route.label if tracked.route else "",
        "Requirements": ", ".join(finding.requirements),
        "Description": _words(finding.description),
        "Advice": _words(finding.advice),
        "Evidence": "\n".join(f"{place.location} {_words(place.snippet)}".rstrip() for place in places),
    }
    return "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)
