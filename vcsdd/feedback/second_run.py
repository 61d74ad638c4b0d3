"""Run a check's failed tests a second time, to see what they execute and whether they fail again."""

import logging
import time
from dataclasses import dataclass, replace

from vcsdd.codebase.execution.record import ExecutionRecord
from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.project import Project
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Invocation, Selection
from vcsdd.codebase.test_runs import run_suite
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.checks.results import CheckResult, VerifyReport
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import some
from vcsdd.workspace.folder import Workspace

# The second run may take this many times the check's own time, and these seconds more.
BUDGET_FACTOR = 2
BUDGET_SECONDS = 0.5
# A whole check that is run again is given this much on top, so that a busy machine decides nothing.
_SLACK_SECONDS = 30
# The share of the second run that may go to running tests one by one, where a runner cannot tell them apart.
_NARROWING_SHARE = 0.4
# The options with which runners choose tests by name.
_NAME_FILTERS = ("-k", "-t", "-run", "--testNamePattern", "--test-name-pattern", "-Dtest")
# More names than this might not fit on a command line.
MOST_NAMED = 300

logger = logging.getLogger(__name__)


def watch_failures(
    report: VerifyReport, workspace: Workspace
) -> tuple[VerifyReport, dict[str, ExecutionRecord]]:
    """The report with its flaky tests marked, and by check the record of its second run.

    No verdict changes: a test that passes the second time is still a failure.
    """
    written = Project.of(workspace).tests
    records = {check.id: _run_again(check, workspace, written) for check in report.failures}
    marked = {check.id: _marked(check, records[check.id], workspace) for check in report.failures}
    results = (marked.get(check.id, check) for check in report.results)
    return replace(report, results=tuple(results)), records


def budget_for(check: CheckResult) -> float:
    """The seconds that may go to running a check's tests again."""
    return BUDGET_FACTOR * check.duration_ms / 1000 + BUDGET_SECONDS


def _run_again(check: CheckResult, workspace: Workspace, written: WrittenTests) -> ExecutionRecord:
    if not workspace.config.feedback.locate:
        return ExecutionRecord(problem="The setting feedback.locate is off.")
    invocations = recognise(check.command, workspace.root)
    if not invocations:
        return ExecutionRecord(problem="The check's command starts no test runner that vcsdd recognises.")
    failed = [test for test in check.tests if test.outcome == "failed" and not test.is_load_error]
    budget = budget_for(check)
    deadline = time.monotonic() + budget
    records: list[ExecutionRecord] = []
    for invocation in invocations:
        if own := [test for test in failed if test.file and invocation.holds(test.file)]:
            logger.info("Running the failed tests of %s again, for at most %.1f s", check.id, budget)
            runner = replace(
                invocation.runner, recorder=invocation.runner.recorder or invocation.runner.call_recorder
            )
            run = _SecondRun(check, replace(invocation, runner=runner), workspace, written, deadline)
            records += run.records(own)
            deadline = run.deadline
            rerun = {case.id for record in records for case in record.cases}
            failed = [test for test in failed if test.id not in rerun]
    if not records:
        return ExecutionRecord(problem="The check names no failed test that could be run again.")
    # Where a test ran twice, the earlier run stands.
    cases = {
        case.id: case for record in reversed(records) for case in record.cases if case.outcome != "skipped"
    }
    by_case = {name: executed for record in reversed(records) for name, executed in record.by_case.items()}
    problem = "" if by_case else records[0].problem
    if problem and time.monotonic() >= deadline:
        problem = f"Running the tests again took over its budget of {budget:.1f} s."
    return ExecutionRecord(tuple(cases.values()), by_case, problem=problem)


@dataclass
class _SecondRun:
    """Watches the tests of one of a check's runners, until a deadline."""

    check: CheckResult
    invocation: Invocation
    workspace: Workspace
    written: WrittenTests
    deadline: float

    @property
    def _seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def records(self, failed: list[Result]) -> list[ExecutionRecord]:
        """Watch the failed tests and their neighbours, the check's other tests in the same files."""
        files = list(dict.fromkeys(test.file for test in failed if test.file))
        passed = [test for test in self.check.tests if test.file in files and test.outcome == "passed"]
        whole_files = None if self._chooses_by_name(failed) else Selection(files=files)
        recorder = self.invocation.runner.recorder
        if recorder and recorder.tells_tests_apart:
            return [self._watch(whole_files or Selection(tests=[*failed, *passed][:MOST_NAMED]))]
        if recorder and recorder.build_seconds:
            self._build(failed[0], recorder.build_seconds)
        # Here each record costs a run, so the failed tests have the first.
        first = self._watch(Selection(tests=failed[:MOST_NAMED]))
        neighbours = Selection(tests=passed[:MOST_NAMED]) if passed else whole_files
        # A run of whole files holds the failed tests too, so it tells nothing until more runs have followed.
        has_time = self._seconds_left > first.seconds * (1 if passed else 4)
        return [first, self._watch(neighbours)] if neighbours and first.by_case and has_time else [first]

    def _build(self, test: Result, seconds: float) -> None:
        """One test is run off the budget, since the check's time says nothing of a build for recording."""
        secrets, started = self.workspace.config.secrets, time.monotonic()
        selection, seconds = Selection(tests=[test]), seconds + self._seconds_left
        record_execution(self.invocation, selection, self.written, secrets.environment(), seconds, secrets, 0)
        self.deadline += time.monotonic() - started

    def _chooses_by_name(self, failed: list[Result]) -> bool:
        """Whether the check may leave out some tests of a file, which must then not be run."""
        names = {test.name.partition("[")[0] for test in failed}
        return any(
            argument.partition("=")[0] in _NAME_FILTERS
            or "::" in argument
            or argument.rpartition(".")[2] in names
            for argument in self.invocation.arguments
        )

    def _watch(self, selection: Selection) -> ExecutionRecord:
        secrets = self.workspace.config.secrets
        env, seconds = secrets.environment(), self._seconds_left
        record = record_execution(
            self.invocation, selection, self.written, env, seconds, secrets, seconds * _NARROWING_SHARE
        )
        if record.cases or self._seconds_left <= 0:
            return record
        # A run that cannot be watched can still show a flaky test.
        command = self.invocation.command_for(selection)
        return replace(
            record, cases=run_suite(command, self.workspace.root, self._seconds_left, env, secrets).cases
        )


def _marked(check: CheckResult, record: ExecutionRecord, workspace: Workspace) -> CheckResult:
    passed = {case.id for case in record.cases if case.outcome == "passed"}
    passed &= {test.id for test in check.tests if test.outcome == "failed"}
    if passed and (dependent := passed & _failing_again(check, workspace)):
        logger.warning("%s passed apart from the other tests, so look at those.", some(sorted(dependent)))
        passed -= dependent
    tests = (
        replace(test, is_flaky=True) if test.outcome == "failed" and test.id in passed else test
        for test in check.tests
    )
    return replace(check, tests=tuple(tests))


def _failing_again(check: CheckResult, workspace: Workspace) -> set[str]:
    """A test that passed apart may fail whenever the whole check runs, and then it is not flaky."""
    logger.info("Running %s again, to see whether its tests are flaky.", check.id)
    secrets, seconds = workspace.config.secrets, budget_for(check) + _SLACK_SECONDS
    reports = workspace.config.tests.reports
    run = run_suite(check.command, workspace.root, seconds, secrets.environment(), secrets, reports)
    cases = check.tests if run.exit_code is None else run.cases
    return {case.id for case in cases if case.outcome == "failed"}
