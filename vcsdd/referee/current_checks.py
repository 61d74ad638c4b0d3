"""The results of checks that still speak of the project as it is."""

from vcsdd.evidence.checks.verify import checks_to_run
from vcsdd.evidence.runs import LatestResults
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import CheckOutcome


def current_checks(target: Target, results: LatestResults) -> list[CheckOutcome]:
    """The checks that were run on the content as it is, and as they are written now."""
    digests = {check.id: check.digest for check in checks_to_run(target)}
    return [
        check
        for check, run in results.checks.values()
        if not results.is_outdated(run) and check.digest in ("", digests.get(check.id))
    ]
