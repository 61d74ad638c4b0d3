"""Hold the result of `vcsdd verify` to what a feature's gates froze."""

from dataclasses import replace

from vcsdd.evidence.checks.results import FROZEN, CheckResult, VerifyReport
from vcsdd.features.target import Target
from vcsdd.referee.assessment import assess
from vcsdd.referee.loaded import LoadedFeature


def with_frozen_test_gaps(target: Target, report: VerifyReport) -> VerifyReport:
    """The report, with a failure for each edit that makes the passing of the tests mean nothing."""
    if target.feature is None or target.feature.ledger.abandoned:
        return report
    failures = (
        CheckResult(gap.code, "Frozen tests", passed=False, error=f"{gap.problem}\n{gap.fix}", type=FROZEN)
        for gap in assess(LoadedFeature.load(target, ())).frozen_test_gaps
    )
    return replace(report, results=(*report.results, *failures))
