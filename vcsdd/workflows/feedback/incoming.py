"""What one run of feedback brings to a target, beyond the reviews in its folder."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from vcsdd.pipeline.findings import Finding, Round, Source, Status, Verdict
from vcsdd.pipeline.ledger import Ledger, TrackedFinding
from vcsdd.pipeline.routing import Router
from vcsdd.sources.reviews.rounds import findings_to_route
from vcsdd.workflows.feature.loaded import LoadedFeature
from vcsdd.workflows.feature.reviews import router_for
from vcsdd.workspace.target import Target

if TYPE_CHECKING:
    from vcsdd.workflows.checks.findings import CheckFindings


class PromotedFindings(NamedTuple):
    """Findings from a plan review or from people. With `supersedes`, they are all that `origin` now has."""

    source: Source
    origin: str
    findings: tuple[Finding, ...]
    supersedes: bool = False

    def as_tracked(self, router: Router) -> list[TrackedFinding]:
        routed = ((finding, router.route(finding)) for finding in self.findings)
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
            return loaded.ledger.open_findings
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
        findings += self.raised.as_tracked(router) if self.raised else []
        if self.review and self.review.verdict is Verdict.FAIL:
            review = PromotedFindings(Source.REVIEW, self.review.review, findings_to_route(self.review))
            findings += (
                replace(tracked, edition=self.review.digest) for tracked in review.as_tracked(router)
            )
        return [tracked for tracked in findings if tracked.finding.is_open]
