"""Sort a case into problems, most urgent first. This is cheap, so that only the first few need explaining."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.feedback.records import AnalysisInput
from vcsdd.pipeline.findings import Finding, Severity
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.routing import Router

if TYPE_CHECKING:
    from vcsdd.codebase.diagnostics.record import Diagnostic


@dataclass
class FailedChecks:
    """Checks that fail for just the same causes. Each list in `causes` is one cause's diagnostics."""

    checks: list[CheckResult]
    causes: list[list["Diagnostic"]]

    @property
    def severity(self) -> Severity:
        return min((check.failure_severity for check in self.checks), key=lambda severity: severity.rank)


Problem: TypeAlias = FailedChecks | TrackedFinding


def problems_in(case: AnalysisInput, router: Router) -> list[Problem]:
    """List what has to be explained, most urgent first. Checks that share a cause count once."""
    checks = _grouped_checks(case) if case.failed_checks else []
    return sorted([*checks, *case.findings], key=lambda problem: _urgency(problem, router))


def _grouped_checks(case: AnalysisInput) -> list[FailedChecks]:

    groups: dict[object, FailedChecks] = {}
    paths = ProjectPaths(case.root)
    for check in case.failed_checks:
        causes: dict[tuple[str, bool], list[Diagnostic]] = {}
        for diagnostic in diagnose(check, case.root, paths):
            is_flaky = bool(diagnostic.case and diagnostic.case.is_flaky)
            causes.setdefault((diagnostic.cause, is_flaky), []).append(diagnostic)
        # Checks that are routed apart stay apart.
        key = (frozenset(causes), check.category)
        most_common_first = sorted(causes.values(), key=len, reverse=True)
        groups.setdefault(key, FailedChecks([], most_common_first)).checks.append(check)
    return list(groups.values())


def _urgency(problem: Problem, router: Router) -> tuple[int, int]:
    if isinstance(problem, FailedChecks):
        route = router.route(Finding("", "", category=problem.checks[0].category)).phase
        return (route or Phase.GREEN).rank, problem.severity.rank
    # A finding with no route is to be fixed where the feature stands, so it is due at once.
    return (problem.route or Phase.INIT).rank, problem.finding.severity.rank
