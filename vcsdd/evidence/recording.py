"""Save the results of a run for the trace, with the text of each requirement that its tests stand for."""

import logging
from collections.abc import Sequence

from vcsdd.codebase.last_pass import note_pass
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.test_results import TestCase
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.evidence.runs import Results, results_after, write_results
from vcsdd.evidence.wordings import Wordings
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import VcsddError
from vcsdd.specs.folder import Spec
from vcsdd.workspace.transaction import Transaction

logger = logging.getLogger(__name__)


def save_results(target: Target, report: VerifyReport) -> None:
    """Record the results of `vcsdd verify`. Failing to only warns, as the checkout may be read-only."""
    try:
        with target.workspace.transaction() as transaction:
            stage_results(transaction, target, report=report)
    except VcsddError as error:
        logger.warning("The results were not saved for `vcsdd trace`. %s", error.message)


def stage_results(
    transaction: Transaction,
    target: Target,
    *,
    report: VerifyReport | None = None,
    tests: Sequence[TestCase] | None = None,
    is_early: bool = False,
) -> Results:
    """Record what ran, as `results_after` describes it, and give all the results that then stand."""
    results = results_after(transaction, target, report, tests, is_early)
    if target.spec_dir.is_dir():
        results = Wordings(target, Spec.of(target), results).after_a_run()
    write_results(transaction, target, results)
    if _have_tests_passed(report, tests, target):
        note_pass(transaction, target.workspace, target.spec_dir)
    return results


def _have_tests_passed(report: VerifyReport | None, tests: Sequence[TestCase] | None, target: Target) -> bool:
    """A linter's failure does not count, where the checks that run tests can be told from it."""
    if report is None:
        return bool(tests) and all(test.outcome != "failed" for test in tests or ())
    commands = [result for result in report.results if result.command]
    testing = [
        result for result in commands if result.tests or recognise(result.command, target.workspace.root)
    ]
    # After a run of only some checks, the others may have been failing all along.
    return bool(commands) and not report.skipped and all(result.passed for result in testing or commands)
