"""Failed checks as findings: raised when a check fails, and closed when it passes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vcsdd.codebase.execution.record import ExecutionRecord
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.acceptance import FILE_NAME
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.evidence.checks.verify import checks_to_run, is_project_tests
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Finding, Severity, Source, Status
from vcsdd.pipeline.ledger import Ledger, TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.routing import Route, Router
from vcsdd.reviews.rounds import router_for

_MOST_PLACES = 5
_WAIVED = (Status.WONT_FIX, Status.DUPLICATE)
# Going back would void the reviews of content that has not changed. The next gate runs the check again.
_FLAKY = Route(None, "its failed tests passed on a later attempt, so the feature stays where it is")


@dataclass(frozen=True)
class CheckFindings:
    """A report, with the finding that each failure amounts to. An optional check raises none."""

    report: VerifyReport
    findings: dict[str, tuple[Finding, Route]]
    # The ids of the target's own checks. A report from elsewhere may hold others.
    listed: frozenset[str]
    # By check, the second run of its failed tests.
    watched: Mapping[str, ExecutionRecord] = field(default_factory=dict)

    # Whether every check ran, with the tests.
    is_whole: bool = False

    @classmethod
    def of(cls, target: Target, report: VerifyReport) -> "CheckFindings":
        listed = frozenset(check.id for check in checks_to_run(target))
        file = target.workspace.relative(target.spec_dir / FILE_NAME)
        router, paths = router_for(target), ProjectPaths(target.workspace.root)
        findings = {}
        for result in report.failures:
            if result.required or result.severity:
                is_in_file = result.id in listed and not is_project_tests(result.id)
                finding = _finding(result, target, paths, file if is_in_file else "")
                findings[result.id] = finding, _FLAKY if result.is_flaky else _route(finding, router)
        return cls(report, findings, listed)

    def due_with_tests_locked(self, phase: Phase) -> frozenset[str]:
        """The failed checks that will be fixed in 2b or later, where no test may change."""
        if phase.before(Phase.GREEN):
            return frozenset()
        routes = {name: route.phase or phase for name, (_, route) in self.findings.items()}
        failed = (result.id for result in self.report.failures)
        return frozenset(name for name in failed if not routes.get(name, phase).before(Phase.GREEN))

    def as_tracked(self) -> list[TrackedFinding]:
        return [
            TrackedFinding(Source.CHECK, Source.CHECK.value, finding, route.phase, route.why)
            for finding, route in self.findings.values()
        ]

    def track(self, ledger: Ledger, phase: Phase) -> None:
        known = {tracked.finding.id: tracked for tracked in ledger.findings if tracked.source is Source.CHECK}
        cleared = self.report.cleared(known)
        for name, tracked in known.items():
            if tracked.status is not Status.OPEN:
                continue
            if name in self.findings:
                tracked.finding, route = self.findings[name]
                if _FLAKY.why in (tracked.why, route.why) and tracked.why != route.why:
                    tracked.route, tracked.why, tracked.routed = route.phase, route.why, False
            elif name in cleared:
                tracked.status, tracked.note = Status.FIXED, "The check passes."
            elif (
                tracked.finding.file or (is_project_tests(name) and self.is_whole)
            ) and name not in self.listed:
                tracked.status, tracked.note = Status.SUPERSEDED, f"{FILE_NAME} no longer lists it."
        # Until the code is written, checks are meant to fail.
        for tracked in () if phase.before(Phase.GREEN) else self.as_tracked():
            earlier = known.get(tracked.finding.id)
            if earlier is None or earlier.status not in (Status.OPEN, *_WAIVED):
                ledger.findings.append(tracked)


def _finding(result: CheckResult, target: Target, paths: ProjectPaths, file: str) -> Finding:
    first = diagnose(result, target.workspace.root, paths)[0]
    return Finding(
        result.id,
        first.message
        if result.name == result.id or is_project_tests(result.id)
        else f"{result.name}: {first.message}",
        result.severity or Severity.CRITICAL,
        result.category,
        evidence=first.places[:_MOST_PLACES],
        requirements=result.requirements,
        file=file,
    )


def _route(finding: Finding, router: Router) -> Route:
    if finding.category and router.knows(finding.category):
        return router.route(finding)
    unknown = f" (its category, {finding.category}, is not in the routing table)" if finding.category else ""
    return Route(Phase.GREEN, f"a failed check goes to {Phase.GREEN}{unknown}")
