"""Put stakeholders' new issues into the feedback loop, and close those whose amendment has landed."""

import logging
import re
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.features.feature import default_spec_dir
from vcsdd.features.target import Target
from vcsdd.feedback.api import promote
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SEVERITY_WORDS, Evidence, Finding, Severity, Source, SpecAmendment, Status
from vcsdd.pipeline.ledger import finding_key
from vcsdd.pipeline.text import slug, some
from vcsdd.referee.assessment import assess
from vcsdd.referee.editing import editing
from vcsdd.referee.gaps import NextStep
from vcsdd.specs import ids
from vcsdd.specs.amend import AmendmentStatus, amendment_log
from vcsdd.specs.document import LIST_MARKER
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.stakeholders.api import GitHubError
from vcsdd.stakeholders.items import (
    NO_SECTION,
    SIDES,
    Conflict,
    Feedback,
    FeedbackIssue,
    ProductDocument,
    disagree,
)
from vcsdd.stakeholders.repository import IssueTracker, connect
from vcsdd.stakeholders.workflow import read_feedback
from vcsdd.workspace.folder import Workspace, is_feature_folder_name

_NORMATIVE = re.compile(r"\b(?:MUST|SHALL|SHOULD|MAY|shall)\b")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SynthesisOptions:
    repo: str | None = None
    export: Path | None = None
    target: str | None = None
    project_dir: Path | None = None
    accepted: tuple[int, ...] = ()
    analyzer: str = "auto"
    apply: bool = False
    allow_weakening: bool = False
    close: bool = False
    dry_run: bool = False


@dataclass
class Synthesis:
    """`run` is None when there was nothing to put into the loop. The lists hold issue numbers."""

    document: ProductDocument
    target: Target
    sorting: "Sorting"
    run: FeedbackRun | None = None
    closed: list[int] = field(default_factory=list)
    deferred: list[int] = field(default_factory=list)
    # Why each issue that was to be closed is still open.
    left_open: dict[int, str] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        return str(self.document).lower()

    @property
    def needs_a_person(self) -> bool:
        return bool(self.sorting.conflicts or (self.run and self.run.pause))


def synthesize(document: ProductDocument, options: SynthesisOptions) -> Synthesis:
    """Turn the stakeholders' feedback on a document into findings for its spec."""
    target = _open_target(document, options)
    spec = target.spec
    if spec.requirements_file is None:
        folder = target.workspace.relative(target.spec_dir)
        raise InputError(f"{folder} holds no spec to amend.", "Name the document's folder with --to.")
    will_close = options.close and not options.dry_run
    with connect(options.repo) if will_close else nullcontext() as repository:
        if repository:
            repository.require_token()
        feedback = read_feedback(document, options.repo, options.export)
        synthesis = Synthesis(document, target, sort_feedback(feedback, spec, options.accepted))
        synthesis.run = _promote(synthesis, feedback, options)
        if repository and synthesis.run:
            _close_landed(synthesis, synthesis.run, repository)
    if synthesis.run and synthesis.run.next_step and not options.dry_run:
        _follow_up(synthesis, synthesis.run)
    return synthesis


def _open_target(document: ProductDocument, options: SynthesisOptions) -> Target:
    """The feature or spec folder of the document's own name comes before the active feature."""
    name = options.target
    if name is None and is_feature_folder_name(document.key):
        workspace = Workspace.find(options.project_dir)
        if document.key in workspace.feature_names():
            name = document.key
        elif (folder := default_spec_dir(workspace, document.key)).is_dir():
            name = str(folder)
    return Target.open(name, options.project_dir)


def _promote(synthesis: Synthesis, feedback: Feedback, options: SynthesisOptions) -> FeedbackRun | None:
    """An earlier finding is withdrawn once its issue is closed, deferred, contested or overruled."""
    sorting, feature, origin = synthesis.sorting, synthesis.target.feature, synthesis.origin
    withdrawn = [
        *(item for item in feedback.items if not item.is_open or item.status == "deferred"),
        *(item for conflict in sorting.conflicts for item in conflict.items),
        *(item for rivals in sorting.overruled.values() for item in rivals),
    ]
    earlier = (
        [tracked.finding for tracked in feature.ledger.open_findings if tracked.origin == origin]
        if feature
        else []
    )
    gone = set(map(finding_id, withdrawn))
    findings = {finding.id: finding for finding in earlier if finding.id not in gone}
    findings |= {finding.id: finding for finding in sorting.findings.values()}
    if not findings and not earlier:
        return None
    return promote(
        synthesis.target,
        Source.STAKEHOLDER,
        origin,
        list(findings.values()),
        apply=options.apply,
        allow_weakening=options.allow_weakening,
        dry_run=options.dry_run,
        supersede=True,
        analyzer=options.analyzer,
    )


def _close_landed(synthesis: Synthesis, run: FeedbackRun, repository: IssueTracker) -> None:
    landed = _landed_keys(run)
    tracked = run.target.feature.ledger.findings if run.target.feature else []
    as_tracked: dict[str, Finding] = {entry.key: entry.finding for entry in tracked}
    for item, finding in synthesis.sorting.findings.items():
        key = finding_key(synthesis.origin, finding.id)
        if key not in landed:
            synthesis.left_open[item.number] = "its amendment is not in the spec"
        elif as_tracked.get(key, finding).description != finding.description:
            synthesis.left_open[item.number] = "it was edited after it became a finding"
        else:
            try:
                _close(synthesis, item, repository)
            except GitHubError as error:
                fix = f"{error.fix} The spec is amended; run this again to finish closing."
                raise GitHubError(f"#{item.number} was not closed. {error.message}", fix.strip()) from None


def _close(synthesis: Synthesis, item: FeedbackIssue, repository: IssueTracker) -> None:
    """Rivals go first: with the winner closed, a rival that is still new would meet no conflict."""
    for rival in synthesis.sorting.overruled.get(item.number, ()):
        if rival.number in synthesis.deferred:
            continue
        if not repository.set_status(synthesis.document, rival, "deferred", close=False):
            synthesis.left_open[item.number] = f"its rival #{rival.number} has changed since it was read"
            return
        synthesis.deferred.append(rival.number)
    if repository.set_status(synthesis.document, item, "incorporated", close=True):
        logger.info("Closed #%d.", item.number)
        synthesis.closed.append(item.number)
    else:
        synthesis.left_open[item.number] = "it has changed since it was read"


def _follow_up(synthesis: Synthesis, run: FeedbackRun) -> None:
    """Withdraw the closed issues' findings, and ask nobody to fix what the spec already says."""
    closed = {
        finding.id for item, finding in synthesis.sorting.findings.items() if item.number in synthesis.closed
    }
    if closed:
        with editing(synthesis.target) as (_, loaded):
            for tracked in loaded.ledger.open_findings:
                if tracked.origin == synthesis.origin and tracked.finding.id in closed:
                    tracked.status = Status.SUPERSEDED
        run.next_step = assess(loaded).next_step
    questions = run.target.spec.clarifications()
    asked = {name for _, _, text in questions for name in re.findall(r"GH-\d+", text)}
    landed = _landed_keys(run)
    amended = (tracked.finding.id for tracked in run.findings if tracked.key in landed)
    written = [name for name in amended if name not in asked and name not in closed]
    if written and not run.pause:
        advice = f"The spec is amended for {some(written)}. Check the wording, then close each finding."
        run.next_step = NextStep(advice, f"vcsdd resolve {written[0]} {run.target.argument} --as fixed")


def _landed_keys(run: FeedbackRun) -> set[str]:
    """From the log, which also knows what was undone, and what landed for a finding since resolved."""
    runs = amendment_log(run.target.workspace.root, run.target.spec_dir)
    landed = {amendment.key for logged in runs if not logged.undone_at for amendment in logged.amendments}
    # In a preview, the spec may "already say so" only by another amendment that is still a proposal.
    if not any(amendment.status is AmendmentStatus.PROPOSED for amendment in run.amendments):
        landed |= {
            amendment.key
            for amendment in run.amendments
            if amendment.status is AmendmentStatus.ALREADY_APPLIED
        }
    return landed


def finding_id(item: FeedbackIssue) -> str:
    """Give the id of the finding that an issue becomes."""
    return f"GH-{item.number}"


@dataclass
class Sorting:
    """`overruled` gives each accepted issue's number the rivals that it was preferred to."""

    findings: dict[FeedbackIssue, Finding] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    overruled: dict[int, list[FeedbackIssue]] = field(default_factory=dict)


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
