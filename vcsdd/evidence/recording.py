"""Record a run of tests or checks, with the text of each requirement that its tests stand for."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from vcsdd.codebase.last_pass import note_pass
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.snapshots import stage_code_copies
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.evidence.links.links import links_of
from vcsdd.evidence.runs import changing_local_evidence, run_of_checks, run_of_tests, with_run
from vcsdd.evidence.wordings import Wordings
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import VcsddError
from vcsdd.pipeline.evidence import Result, Run
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.workspace.transaction import Transaction

logger = logging.getLogger(__name__)


def save_results(target: Target, report: VerifyReport) -> None:
    """Record the results of `vcsdd verify`. Failing to only warns, as the checkout may be read-only."""
    try:
        with target.workspace.transaction() as transaction:
            stage_checks(transaction, target, report)
    except VcsddError as error:
        logger.warning("The results were not saved for `vcsdd trace`. %s", error.message)


def stage_checks(
    transaction: Transaction, target: Target, report: VerifyReport, is_early: bool = False
) -> Run:
    """Record some checks on this machine. A run `is_early` when the code is yet to be written."""
    run = run_of_checks(target, report, is_early)
    _stage(transaction, target, run, is_whole_suite=False)
    if _have_tests_passed(report, target):
        note_pass(transaction, target.workspace, target.spec_dir, run.content)
    return run


def stage_suite(transaction: Transaction, target: Target, cases: Sequence[Result], content: Snapshot) -> Run:
    """Record a run of the whole suite on this machine."""
    run = run_of_tests(target, cases, content)
    _stage(transaction, target, run, is_whole_suite=True)
    if cases and all(case.outcome != "failed" for case in cases):
        note_pass(transaction, target.workspace, target.spec_dir, content)
    return run


def commit_run(transaction: Transaction, target: Target, run: Run) -> None:
    """Put in the ledger what other clones need of a gate's run: its checks, and the feature's own tests."""
    committed = target.require_feature().ledger.evidence
    own = {case.id for case in own_results(target, run.results)}
    results = [
        result for result in run.results if result.id in own or (result.check and result.outcome == "failed")
    ]
    committed.runs = with_run(committed.runs, replace(run, results=results), is_whole_suite=not run.checks)
    with changing_local_evidence(transaction, target) as local:
        committed.wordings, committed.worded_at = local.wordings, local.worded_at


def own_results(target: Target, results: Sequence[Result]) -> list[Result]:
    """The cases of the tests that a feature added, or that are linked to its requirements."""
    reported = ReportedTests(target.project.tests, results)
    tests = [(cited.file, cited.test) for cited in links_of(target, tests_only=True).own if cited.in_tests]
    tests += ((test.partition("::")[0], test) for test in target.require_feature().ledger.evidence.new_tests)
    return [case for file, test in tests for case in reported.cases_of(file, test)]


def _stage(transaction: Transaction, target: Target, run: Run, is_whole_suite: bool) -> None:
    stage_code_copies(transaction, target.workspace, run.content)
    with changing_local_evidence(transaction, target) as local:
        local.runs = with_run(local.runs, run, is_whole_suite)
        if target.spec_dir.is_dir():
            local.wordings, local.worded_at = Wordings(target, local).after_a_run(run.content)


def _have_tests_passed(report: VerifyReport, target: Target) -> bool:
    """A linter's failure does not count, where the checks that run tests can be told from it."""
    commands = [result for result in report.results if result.command]
    testing = [
        result for result in commands if result.tests or recognise(result.command, target.workspace.root)
    ]
    # After a run of only some checks, the others may have been failing all along.
    return bool(commands) and not report.skipped and all(result.passed for result in testing or commands)
