"""Save the results of a run for the trace, with the text of each requirement that its tests stand for."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from vcsdd.codebase.test_results import TestCase
from vcsdd.pipeline.errors import VcsddError
from vcsdd.sources.checks.results import VerifyReport
from vcsdd.specs.folder import Spec
from vcsdd.workflows.checks.results import Results, results_after, write_results
from vcsdd.workflows.trace.wordings import Wordings
from vcsdd.workspace.target import Target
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
        results = replace(results, wordings=Wordings(target, Spec.of(target), results).after_a_run())
    write_results(transaction, target, results)
    return results
