"""Sort new feedback into what can go ahead, as findings, and what a person must settle first."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SEVERITY_WORDS, Evidence, Finding, Severity, SpecAmendment
from vcsdd.pipeline.text import slug
from vcsdd.specs import ids
from vcsdd.specs.document import LIST_MARKER
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.stakeholders.items import NO_SECTION, SIDES, Conflict, Feedback, FeedbackIssue, disagree

_NORMATIVE = re.compile(r"\b(?:MUST|SHALL|SHOULD|MAY|shall)\b")


@dataclass
class Sorting:
    """`overruled` gives each accepted issue's number the rivals that it was preferred to."""

    findings: dict[FeedbackIssue, Finding] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    overruled: dict[int, list[FeedbackIssue]] = field(default_factory=dict)


def finding_id(item: FeedbackIssue) -> str:
    """Give the id of the finding that an issue becomes."""
    return f"GH-{item.number}"


def sort_feedback(feedback: Feedback, spec: Spec, accepted: Collection[int]) -> Sorting:
    """Sort the stakeholders' feedback into findings, conflicts and what is set aside.

    `accepted` are the issues that a person has chosen, whatever their status.
    """
    if unknown := set(accepted) - {item.number for item in feedback.items}:
        raise InputError(f"#{min(unknown)} is no issue on {feedback.document}.", "Check --accept.")
    sections = _Sections(spec)
    findings = {
        item: _as_finding(item, spec, sections.requirement_of(item))
        for item in feedback.items
        if item.is_open and (item.status != "deferred" or item.number in accepted)
    }
    sorting = Sorting()
    for items in _by_subject(findings):
        due = [item for item in items if item.status == "new" or item.number in accepted]
        rewrites = {item: rewrite.content for item in items if (rewrite := _rewrite(findings[item]))}
        if due and (disagree(items) or len(set(rewrites.values())) > 1):
            chosen = [item.number for item in items if item.number in accepted]
            if not chosen:
                sorting.conflicts.append(Conflict(items[0].section, tuple(items)))
                continue
            rivals = [item for item in items if item.type in SIDES or item in rewrites]
            rivals = [item for item in rivals if item.number not in chosen and item.status != "incorporated"]
            sorting.overruled |= dict.fromkeys(chosen, rivals)
            due = [item for item in due if item not in rivals]
        sorting.findings |= {item: findings[item] for item in due}
    sorting.findings = dict(sorted(sorting.findings.items(), key=lambda pair: pair[0].number))
    return sorting


def _by_subject(findings: dict[FeedbackIssue, Finding]) -> list[list[FeedbackIssue]]:
    """By section, but two labels for one requirement, such as its id and its title, are one subject."""
    requirements: dict[str, str] = {}
    for item, finding in findings.items():
        if finding.requirements:
            requirements.setdefault(slug(item.section), slug(finding.requirements[0]))
    groups: dict[str, list[FeedbackIssue]] = {}
    for item in findings:
        groups.setdefault(requirements.get(slug(item.section), slug(item.section)), []).append(item)
    return list(groups.values())


def _rewrite(finding: Finding) -> SpecAmendment | None:
    return finding.amendment if finding.amendment and finding.amendment.action == "modify" else None


class _Sections:
    """Finds the requirement that a section names, by its id or by its whole title."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._named: dict[str, list[Requirement]] = {}
        for requirement in spec.requirements:
            for name in {
                slug(requirement.id),
                slug(requirement.title),
                slug(f"{requirement.id} {requirement.title}"),
            }:
                self._named.setdefault(name, []).append(requirement)

    def requirement_of(self, item: FeedbackIssue) -> Requirement | None:
        for name in (item.section, item.section_title) if item.section != NO_SECTION else ():
            found = self._named.get(slug(name)) or self._spec.cited_in(name)
            if len(found) == 1:
                return found[0]
        return None


def _as_finding(item: FeedbackIssue, spec: Spec, requirement: Requirement | None) -> Finding:
    where = "" if requirement or item.section == NO_SECTION else f" (on {item.section_title})"
    headline = f"{item.title}{where}"
    headline += "." if headline[-1:].isalnum() or where else ""
    suggestion = item.suggested_change and f"Suggested change: {item.suggested_change}"
    return Finding(
        id=finding_id(item),
        description=" ".join(filter(None, [headline, item.feedback, suggestion])),
        severity=SEVERITY_WORDS.get(item.priority, Severity.MEDIUM),
        category="spec_ambiguity" if item.type == "clarification" else "spec_gap",
        evidence=(Evidence(item.url, snippet=item.rationale),) if item.url else (),
        advice=item.suggested_change,
        requirements=(requirement.id,) if requirement else (),
        amendment=_own_amendment(item, spec, requirement),
    )


def _own_amendment(item: FeedbackIssue, spec: Spec, requirement: Requirement | None) -> SpecAmendment | None:
    """Only a suggestion that is worded as a requirement, and says where it goes, is taken word for word."""
    words, main = item.suggested_change, spec.requirements_file
    if main is None or not _NORMATIVE.search(words):
        return None
    line = words.partition("\n")[0]
    marker = LIST_MARKER.match(line)
    opening = ids.line_opening(line, marker.end() if marker else 0, len(line))
    if opening and opening.is_punctuated:
        named = spec.find(opening.id)
        # Filed on one requirement, it may not rewrite another, whose own feedback it was not compared with.
        if named is not None and named != requirement:
            return None
        file = (named.file if named else main).relative_to(spec.directory).as_posix()
        return SpecAmendment(file, opening.id, "modify" if named else "add", words)
    if requirement and item.type == "addition":
        return SpecAmendment(
            requirement.file.relative_to(spec.directory).as_posix(), requirement.id, "add", words
        )
    return None
