"""Failed checks as findings: raised when a check fails, and closed when it passes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from vcsdd.codebase.execution.record import ExecutionRecord
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.acceptance import FILE_NAME
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.evidence.checks.verify import checks_to_run, is_project_tests
from vcsdd.evidence.recording import own_results
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import Ledger, TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.routing import Route, Router
from vcsdd.pipeline.text import count, some
from vcsdd.reviews.rounds import router_for

_MOST_PLACES = 5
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
    # The failed checks that are no business of a completed feature. They are shown, but not recorded.
    unrelated: frozenset[str] = frozenset()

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
        return cls(report, findings, listed, unrelated=_unrelated(target, report))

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
                finding, route = self.findings[name]
                tracked.finding = self._for_the_record(finding)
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
            is_new = earlier is None or not (earlier.status is Status.OPEN or earlier.status.is_waived)
            if is_new and tracked.finding.id not in self.unrelated:
                ledger.findings.append(replace(tracked, finding=self._for_the_record(tracked.finding)))

    def with_output(self, on_record: list[TrackedFinding]) -> list[TrackedFinding]:
        """The open findings as this run shows them: in the checks' own words, and with the unrelated ones."""
        shown = [
            replace(tracked, finding=self.findings[tracked.finding.id][0])
            if tracked.source is Source.CHECK and tracked.finding.id in self.findings
            else tracked
            for tracked in on_record
        ]
        unrecorded = self.unrelated - {tracked.finding.id for tracked in on_record}
        return shown + [tracked for tracked in self.as_tracked() if tracked.finding.id in unrecorded]

    def _for_the_record(self, finding: Finding) -> Finding:
        """The ledger is committed and a check may print anything, so it gets only names and places."""
        result = next(result for result in self.report.failures if result.id == finding.id)
        failed = [test.id for test in result.tests if test.outcome == "failed"]
        places = tuple(replace(place, snippet="") for place in finding.evidence)
        if failed:
            said = f"{count(len(failed), 'test')} failing: {some(failed, 3)}."
        else:
            said = f"It fails at {some([place.location for place in places], 3)}." if places else "It fails."
        return replace(finding, description=said, evidence=places)


def _unrelated(target: Target, report: VerifyReport) -> frozenset[str]:
    """The project's suites that fail only in other tests than the feature's. Adopted work answers for all."""
    feature = target.feature
    if not feature or feature.phase is not Phase.COMPLETE or feature.ledger.trusts(Phase.COMPLETE):
        return frozenset()
    suites = (result for result in report.failures if is_project_tests(result.id) and result.tests)
    return frozenset(
        suite.id
        for suite in suites
        if (own := own_results(target, suite.tests)) and all(case.outcome != "failed" for case in own)
    )


def _finding(result: CheckResult, target: Target, paths: ProjectPaths, file: str) -> Finding:
    first = diagnose(result, target.workspace.root, paths)[0]
    return Finding(
        result.id,
        first.message
        if result.name == result.id or is_project_tests(result.id)
        else f"{result.name}: {first.message}",
        result.failure_severity,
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
