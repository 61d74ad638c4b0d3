"""Run chosen tests in a copy of the project: first as it is, and then with one edit after another."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from vcsdd.codebase.diagnostics.failures import Failure, how_it_failed, only_met_no_value
from vcsdd.codebase.diagnostics.traces import from_test
from vcsdd.codebase.execution.record import Executed, ExecutionRecord
from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Invocation, Selection
from vcsdd.codebase.scratch.project_copy import Edits, ProjectCopy
from vcsdd.codebase.test_runs import TestRun, run_suite
from vcsdd.codebase.written_tests import PLACEHOLDER, WrittenTests
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.config import Config
from vcsdd.workspace.scratch import end_processes_in, memory_used_in

# A test is `unloaded` when the run failed before it, and `missing` when it found no name or met a stub.
Response = Literal["passed", "unloaded"] | Failure

MEMORY_LIMIT_BYTES = 2 * 2**30
_WATCH_SECONDS = 0.25
_MOST_RERUNS = 5
# Some recorders tell tests apart only by running each again. A probe can answer the same question later.
_SHARE_FOR_NARROWING = 0.1
_MOST_TELLING_FIRST: tuple[Response, ...] = ("assertion", "crash", "timeout", "missing", "passed")


@dataclass
class Baseline:
    """How the chosen tests fare on the code as it is. A test is known by its written id, or by its file."""

    # For each test that passes, the place of its suite among the bench's, and its cases that passed.
    passing: dict[str, tuple[int, list[Result]]] = field(default_factory=dict)
    # The tests that failed in some case, or may not have loaded.
    failing: set[str] = field(default_factory=set)
    # What each test executed, where that could be recorded.
    executed: dict[str, Executed] = field(default_factory=dict)
    records: list[ExecutionRecord] = field(default_factory=list)
    # Why some tests are not among the passing ones.
    problem: str = ""
    seconds: float = 0.0

    @property
    def record(self) -> ExecutionRecord:
        """What loaded in any of the suites, and what ran as it did."""
        return ExecutionRecord(
            at_import=Executed.joined(record.at_import for record in self.records),
            loaded=frozenset(file for record in self.records for file in record.loaded),
        )


class RunnerInCopy:
    """A copy with the project's suites. One thread uses it at a time, and any may set `stop` to end a run."""

    def __init__(
        self, copy: ProjectCopy, config: Config, written: WrittenTests, stop: threading.Event
    ) -> None:
        self.copy = copy
        self._config, self._written, self._stop = config, written, stop
        self._paths = ProjectPaths(copy.root)
        # A command whose runner is not recognised, such as `make test`, can only be run whole.
        self._suites: list[Invocation | str] = []
        for command in map(copy.command, config.tests.commands):
            self._suites += recognise(command, copy.root) or [command]

    def measure_baseline(self, tests: Collection[str], deadline: float) -> Baseline:
        """Run the tests once, and record what they execute."""
        baseline, started, waiting = Baseline(), time.monotonic(), set(tests)
        for place, suite in enumerate(self._suites):
            for is_by_name in (True, False) if isinstance(suite, Invocation) else (False,):
                own = sorted(
                    test for test in waiting if isinstance(suite, str) or suite.holds(_file_of(test))
                )
                if not own or time.monotonic() >= deadline:
                    break
                selection = self._by_name(own) if is_by_name else None
                if is_by_name and selection is None:
                    continue
                files = list(dict.fromkeys(map(_file_of, own)))
                record = self._record(suite, selection or Selection(files=files), deadline)
                waiting -= self._take_in(baseline, record, place, set(own))
        baseline.seconds = time.monotonic() - started
        return baseline

    def try_edits(
        self, edits: Edits, tests: Collection[str], baseline: Baseline, deadline: float
    ) -> dict[str, Response]:
        """How each test responds to the edits. A test of which the runner says nothing is left out."""
        responses: dict[str, Response] = {}
        with self.copy.edited(edits), self._watched():
            for place, suite in enumerate(self._suites):
                waiting = [test for test in sorted(tests) if baseline.passing[test][0] == place]
                # A panic keeps the tests after it from running.
                for _ in range(_MOST_RERUNS):
                    if not waiting or self._stop.is_set():
                        break
                    cases = {test: baseline.passing[test][1] for test in waiting}
                    selection = Selection(tests=[case for own in cases.values() for case in own])
                    found = self._responses(self._run(suite, selection, deadline), cases)
                    responses |= found
                    waiting = [test for test in waiting if found and test not in found]
        return responses

    def _by_name(self, tests: Sequence[str]) -> Selection | None:
        """Most runners name a case as its test is written, which spares running the rest of its file."""
        cases = []
        for test_id in tests:
            test = self._written.find(test_id)
            if test is None or PLACEHOLDER.search(test_id) or not self._written.sources.is_test(test.file):
                return None
            name = test.key.name if " > " in test.key.name else test.definition.name
            cases.append(Result(test_id, name, "passed", test.file))
        return Selection(tests=cases)

    def _record(self, suite: Invocation | str, selection: Selection, deadline: float) -> ExecutionRecord:
        try:
            if isinstance(suite, Invocation):
                seconds, secrets = deadline - time.monotonic(), self._config.secrets
                record = record_execution(
                    suite,
                    selection,
                    self._written,
                    self.copy.env,
                    seconds,
                    secrets,
                    seconds * _SHARE_FOR_NARROWING,
                    self.copy.launcher,
                )
                if record.cases or time.monotonic() >= deadline:
                    return record
            run = self._run(suite, selection, deadline)
            return ExecutionRecord(run.cases, problem=run.problem)
        finally:
            end_processes_in(self.copy.folder)

    def _take_in(self, baseline: Baseline, record: ExecutionRecord, place: int, tests: set[str]) -> set[str]:
        """Add a run to the baseline. Gives the tests that it accounts for, whether or not they passed."""
        baseline.records.append(record)
        reported, seen = ReportedTests(self._written, record.cases), set()
        if not record.cases:
            baseline.problem = self._paths.shortened(record.problem)
        for case in record.cases:
            written = reported.test_of(case)
            test = written.id if written else case.file or ""
            if case.outcome == "failed" and (test in tests or case.is_load_error):
                baseline.problem = (
                    f"{case.id} fails: {one_line(from_test('', case, self._paths).message, 200)}"
                )
            if case.is_load_error and case.file:
                baseline.failing.update(hidden for hidden in tests if _file_of(hidden) == case.file)
            if test not in tests:
                continue
            seen.add(test)
            if case.outcome == "failed":
                baseline.failing.add(test)
            if case.outcome == "passed":
                baseline.passing.setdefault(test, (place, []))[1].append(case)
            if case.id in record.by_case:
                parts = filter(None, [baseline.executed.get(test), record.by_case[case.id]])
                baseline.executed[test] = Executed.joined(parts)
        return seen

    def _run(self, suite: Invocation | str, selection: Selection, deadline: float) -> TestRun:
        command = suite if isinstance(suite, str) else suite.command_for(selection)
        seconds, secrets = max(0, deadline - time.monotonic()), self._config.secrets
        reports = self._config.tests.reports
        return run_suite(
            command, self.copy.root, seconds, self.copy.env, secrets, reports, self.copy.launcher
        )

    def _responses(self, run: TestRun, cases: dict[str, list[Result]]) -> dict[str, Response]:
        by_id = {case.id: case for case in run.cases if case.outcome != "skipped" and not case.is_load_error}
        responses: dict[str, Response] = {}
        for test, own in cases.items():
            found = {self._response(by_id[case.id]) for case in own if case.id in by_id}
            if found:
                responses[test] = min(found, key=_MOST_TELLING_FIRST.index)
        if run.exit_code is None:
            failed = {test for test, response in responses.items() if response != "passed"}
            return {test: responses[test] if test in failed else "timeout" for test in cases}
        if responses or not (run.exit_code or run.problem):
            return responses
        return dict.fromkeys(cases, "unloaded")

    def _response(self, case: Result) -> Response:
        if case.outcome == "passed":
            return "passed"
        failure = how_it_failed(case, self._paths, self._written.sources.is_test)
        # No mutant is made to return nothing, but a wrong branch may lead there all the same.
        return "crash" if failure == "assertion" and only_met_no_value(case, self._paths) else failure

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """End the block's processes when they take too much memory, when told to stop, and at its end."""
        is_over = threading.Event()

        def watch() -> None:
            while not is_over.wait(_WATCH_SECONDS):
                if self._stop.is_set() or memory_used_in(self.copy.folder) > MEMORY_LIMIT_BYTES:
                    end_processes_in(self.copy.folder)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            is_over.set()
            watcher.join()
            end_processes_in(self.copy.folder)


def _file_of(test: str) -> str:
    return test.partition("::")[0]
