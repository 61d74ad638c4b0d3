"""What one run of feedback brings to a target, beyond the reviews in its folder."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.evidence.runs import readable_evidence
from vcsdd.evidence.standings import waiver_of
from vcsdd.evidence.trace import untracked_doubts
from vcsdd.evidence.wordings import Wordings
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Evidence, Finding, Round, Severity, Source, Status, Verdict
from vcsdd.pipeline.ledger import Ledger, TrackedFinding
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.routing import Router
from vcsdd.pipeline.text import some
from vcsdd.referee.assessment import assess
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.reviews.reading.rounds import findings_to_route
from vcsdd.reviews.rounds import router_for
from vcsdd.specs.folder import Requirement

if TYPE_CHECKING:
    from vcsdd.referee.failed_checks import CheckFindings


class PromotedFindings(NamedTuple):
    """Findings from a plan review or from people. With `supersedes`, they are all that `origin` now has."""

    source: Source
    origin: str
    findings: tuple[Finding, ...]
    supersedes: bool = False

    def as_tracked(self, router: Router, kind: ReviewKind | None = None) -> list[TrackedFinding]:
        routed = ((finding, router.route(finding, kind)) for finding in self.findings)
        return [
            TrackedFinding(self.source, self.origin, finding, route.phase, route.why)
            for finding, route in routed
        ]

    def track(self, ledger: Ledger, router: Router) -> None:
        reported = {finding.id for finding in self.findings}
        own = [tracked for tracked in ledger.findings if tracked.origin == self.origin]
        for tracked in own:
            if self.supersedes and tracked.status is Status.OPEN and tracked.finding.id not in reported:
                tracked.status = Status.SUPERSEDED
        known = {tracked.finding.id for tracked in own if tracked.status is not Status.SUPERSEDED}
        ledger.findings += (tracked for tracked in self.as_tracked(router) if tracked.finding.id not in known)


class IncomingFindings(NamedTuple):
    checked: "CheckFindings | None" = None
    # The round that `--review` names.
    review: Round | None = None
    raised: PromotedFindings | None = None
    # A report or a review was given, and vcsdd has only read it.
    has_run_no_test: bool = False

    def track(self, loaded: LoadedFeature) -> list[TrackedFinding]:
        """Take the news into a feature's ledger, and give the open findings that this run is about."""
        if self.review:
            loaded.focus(self.review)
        if self.checked:
            self.checked.track(loaded.ledger, loaded.feature.phase)
        if self.raised is None:
            on_record = loaded.ledger.open_findings
            return self.checked.with_output(on_record) if self.checked else on_record
        self.raised.track(loaded.ledger, loaded.router)
        reported = {(self.raised.origin, finding.id) for finding in self.raised.findings}
        return [
            tracked
            for tracked in loaded.ledger.open_findings
            if (tracked.origin, tracked.finding.id) in reported
        ]

    def untracked(self, target: Target) -> list[TrackedFinding]:
        """The same findings for a bare spec folder, which keeps no record of them."""
        router = router_for(target)
        findings = self.checked.as_tracked() if self.checked else []
        findings += (
            self.raised.as_tracked(router)
            if self.raised
            else untracked_doubts(target, readable_evidence(target))
        )
        if self.review and self.review.verdict is Verdict.FAIL:
            review = PromotedFindings(Source.REVIEW, self.review.review, findings_to_route(self.review))
            findings += (
                replace(tracked, edition=self.review.digest)
                for tracked in review.as_tracked(router, self.review.kind)
            )
        return [tracked for tracked in findings if tracked.finding.is_open]


def changed_requirements(target: Target) -> list[TrackedFinding]:
    """One finding for each. No ledger keeps them: like a check's, each ends when its cause does."""

    records = readable_evidence(target)
    if not (tested := records.wordings):
        return []
    reworded = [
        requirement
        for requirement in target.spec.requirements
        if requirement.id in tested and requirement.digest not in tested[requirement.id].digests
    ]
    if not reworded:
        return []

    wordings = Wordings(target, records)
    waivers = target.feature.ledger.waivers if target.feature else {}
    return [
        _finding(target, requirement, wordings.changes(requirement), list(tested[requirement.id].verifiers))
        for requirement in reworded
        if wordings.is_unanswered(requirement)
        and not (requirement.is_dropped or waiver_of(requirement, waivers))
    ]


def edits_to_frozen_tests(loaded: LoadedFeature) -> list[TrackedFinding]:
    """No ledger keeps these either. While one stands, the tests' passing means nothing."""
    findings = (
        Finding(gap.code, gap.problem, Severity.CRITICAL, "test_quality", advice=gap.fix)
        for gap in assess(loaded).frozen_test_gaps
    )
    why = "the edit is undone where the feature stands"
    return [TrackedFinding(Source.CHECK, Source.CHECK.value, finding, None, why) for finding in findings]


def tampering_with_old_tests(target: Target, report: VerifyReport) -> list[TrackedFinding]:
    """Nor these: a requirement's old test fails on the new code, and its text or its tests must follow."""
    cases = [case for result in report.results for case in result.tests]
    if not cases or target.is_whole_project:
        return []
    from vcsdd.referee.tampering import gaps_in_old_tests

    return [
        gap.as_finding(Phase.SPEC if gap.code == "drift" else Phase.RED)
        for gap in gaps_in_old_tests(target, cases)
    ]


def _finding(
    target: Target, requirement: Requirement, changes: list[str], verifiers: list[str]
) -> TrackedFinding:
    name = requirement.id
    confirm = f"vcsdd link {target.argument} --confirm {shlex.quote(name)} --reason TEXT"
    advice = (
        f"Add a test that cites {name} and asserts what it says now, or update one of its tests. "
        f"Then make the code pass it. If the tests still hold as they are, a person runs `{confirm}`."
    )
    if target.feature and Phase.RED.before(target.feature.phase):
        back = f"vcsdd reopen {target.argument} --to 1b --reason TEXT"
        advice = f"First go back with `{back}`, and advance to 2a. {advice}"
    place = Evidence(
        target.workspace.relative(requirement.file), requirement.start_line, requirement.end_line
    )
    finding = Finding(
        f"{name} changed",
        f"{name} has changed ({some(changes, 3)}), but not what tests it: {some(verifiers, 3)}.",
        Severity.HIGH,
        "test_coverage",
        evidence=(place,),
        advice=advice,
        requirements=(name,),
    )
    return TrackedFinding(Source.CHECK, Source.CHECK.value, finding, Phase.RED, "its tests are written in 2a")
