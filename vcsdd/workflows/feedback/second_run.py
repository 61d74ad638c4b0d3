"""Run a check's failed tests a second time, to see what they execute and whether they fail again."""

import logging
import time
from dataclasses import replace

from vcsdd.codebase.execution.record import ExecutionRecord
from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Invocation, Selection
from vcsdd.codebase.test_results import TestCase
from vcsdd.codebase.test_runs import run_suite
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.sources.checks.results import CheckResult, VerifyReport
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.secrets import environment_without_keys

# The second run may take this many times the check's own time, and these seconds more.
BUDGET_FACTOR = 2
BUDGET_SECONDS = 0.5
# The options with which runners choose tests by name.
_NAME_FILTERS = ("-k", "-t", "-run", "--testNamePattern", "--test-name-pattern", "-Dtest")
# More names than this might not fit on a command line.
_MOST_NAMED = 300

logger = logging.getLogger(__name__)


def watch_failures(
    report: VerifyReport, workspace: Workspace
) -> tuple[VerifyReport, dict[str, ExecutionRecord]]:
    """The report with its flaky tests marked, and by check the record of its second run.

    No verdict changes: a test that passes the second time is still a failure.
    """
    written = WrittenTests(workspace)
    records = {check.id: _run_again(check, workspace, written) for check in report.failures}
    results = (
        _marked(check, records[check.id]) if check.id in records else check for check in report.results
    )
    return replace(report, results=tuple(results)), records


def _run_again(check: CheckResult, workspace: Workspace, written: WrittenTests) -> ExecutionRecord:
    if not workspace.config.feedback.locate:
        return ExecutionRecord(problem="The setting feedback.locate is off.")
    invocations = recognise(check.command, workspace.root)
    if not invocations:
        return ExecutionRecord(problem="The check's command starts no test runner that vcsdd recognises.")
    failed = [test for test in check.tests if test.outcome == "failed" and not test.is_load_error]
    budget = BUDGET_FACTOR * check.duration_ms / 1000 + BUDGET_SECONDS
    deadline, records = time.monotonic() + budget, []
    for invocation in invocations:
        own = [test for test in failed if test.file and invocation.holds(test.file)]
        if own:
            logger.info("Running the failed tests of %s again, for at most %.1f s", check.id, budget)
            selection = _with_neighbours(own, check, invocation)
            records.append(_watch(invocation, selection, workspace, written, deadline))
            rerun = {case.id for case in records[-1].cases}
            failed = [test for test in failed if test.id not in rerun]
    if not records:
        return ExecutionRecord(problem="The check names no failed test that could be run again.")
    by_case = {name: executed for record in records for name, executed in record.by_case.items()}
    problem = "" if by_case else records[0].problem
    if problem and time.monotonic() >= deadline:
        problem = f"Running the tests again took over its budget of {budget:.1f} s."
    return ExecutionRecord(
        tuple(case for record in records for case in record.cases), by_case, problem=problem
    )


def _with_neighbours(failed: list[TestCase], check: CheckResult, invocation: Invocation) -> Selection:
    """The files of the failed tests, less any test that the check itself leaves out."""
    files = list(dict.fromkeys(test.file for test in failed if test.file))
    names = {test.name.partition("[")[0] for test in failed}
    chooses_tests = any(
        argument.partition("=")[0] in _NAME_FILTERS
        or "::" in argument
        or argument.rpartition(".")[2] in names
        for argument in invocation.arguments
    )
    if not chooses_tests:
        return Selection(files=files)
    neighbours = [test for test in check.tests if test.file in files and test.outcome == "passed"]
    return Selection(tests=[*failed, *neighbours][:_MOST_NAMED])


def _watch(
    invocation: Invocation, selection: Selection, workspace: Workspace, written: WrittenTests, deadline: float
) -> ExecutionRecord:
    key_variable = workspace.config.llm.api_key_env
    env = environment_without_keys(key_variable)
    record = record_execution(invocation, selection, written, env, deadline - time.monotonic(), key_variable)
    if record.cases or (seconds_left := deadline - time.monotonic()) <= 0:
        return record
    # A run that cannot be watched can still show a flaky test.
    run = run_suite(invocation.command_for(selection), workspace.root, seconds_left, env, key_variable)
    return replace(record, cases=run.cases)


def _marked(check: CheckResult, record: ExecutionRecord) -> CheckResult:
    passed = {case.id for case in record.cases if case.outcome == "passed"}
    tests = (
        replace(test, is_flaky=True) if test.outcome == "failed" and test.id in passed else test
        for test in check.tests
    )
    return replace(check, tests=tuple(tests))
