"""Run chosen tests in a copy of the project: first as it is, and then with one edit after another."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from vcsdd.codebase.diagnostics.traces import from_test
from vcsdd.codebase.execution.record import Executed, ExecutionRecord
from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners import node_packages
from vcsdd.codebase.runners.detection import suite_commands, with_detected_command
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Invocation, Selection
from vcsdd.codebase.scratch.project_copy import Edits, ProjectCopy
from vcsdd.codebase.scratch.responses import (
    Baseline,
    FailedTest,
    Response,
    ResponseReader,
    cut_short,
    failed_among,
    file_of,
    time_allowed,
)
from vcsdd.codebase.scratch.warm_runs import WarmRuns
from vcsdd.codebase.test_runs import TestRun, run_suite
from vcsdd.codebase.written_tests import PLACEHOLDER, WrittenTests
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.config import Config
from vcsdd.workspace.memo import forget

_MOST_RERUNS = 5
# More tests than this are chosen by their files, to keep the command short.
_MOST_NAMED = 60


class RunnerInCopy:
    """A copy with the project's suites. One thread uses it at a time, and any may set `stop` to end a run."""

    def __init__(
        self, copy: ProjectCopy, config: Config, written: WrittenTests, stop: threading.Event
    ) -> None:
        self.copy = copy
        self.written, self._config, self._stop = written, config, stop
        self._paths = ProjectPaths(copy.root)
        # A command whose runner is not recognised, such as `make test`, can only be run whole.
        self._suites: list[Invocation | str] = []
        for command in map(copy.command, suite_commands(config, written.sources.root)):
            self._suites += recognise(command, copy.root) or [command]
        self._is_recorded = True
        # Whether some tests pass in a fresh process with no edit, when they are all that runs.
        self._pass_together: dict[frozenset[str], bool] = {}
        self._reader = ResponseReader(self._paths, written)
        self.warm = WarmRuns(copy, self._suites, self._reader, config.tests.timeout, stop)

    @contextmanager
    def with_files(self, edits: Edits, config: Config) -> Iterator["RunnerInCopy"]:
        """A runner for the copy while it has other tests or settings, such as those of an earlier commit."""
        with self.copy.edited(edits):
            forget()
            config = with_detected_command(config, self.copy.root)
            yield RunnerInCopy(self.copy, config, WrittenTests(self.copy.root, config), self._stop)
        forget()

    @property
    def builds(self) -> dict[int, str]:
        """By the place of a suite, the project's own build script, unless the suite runs that already."""
        return {
            place: script
            for place, suite in enumerate(self._suites)
            if isinstance(suite, Invocation)
            and suite.runner.manifests == node_packages.MANIFESTS
            and (script := node_packages.script_behind(["npm", "run", "build"], suite.root / suite.folder))
            and not any("build" in step for step in suite.preparation)
        }

    def build_before_each_run(self) -> None:
        """For tests that import a build. A record of what they execute would not be of the source."""
        for place, script in self.builds.items():
            suite = self._suites[place]
            assert isinstance(suite, Invocation)
            self._suites[place] = replace(suite, preparation=(*suite.preparation, f"({script})"))
        self._is_recorded = self.warm.is_allowed = False

    def measure_baseline(
        self, tests: Collection[str], baseline: Baseline | None = None, narrowing: float = 0
    ) -> Baseline:
        """Run the tests once, record what they execute, and add that to a baseline.

        Some recorders tell tests apart only by running each again, which may take `narrowing` seconds.
        """
        baseline, waiting = baseline or Baseline(), set(tests)
        for place, suite in enumerate(self._suites):
            for is_by_name in (True, False) if isinstance(suite, Invocation) else (False,):
                own = sorted(test for test in waiting if isinstance(suite, str) or suite.holds(file_of(test)))
                if not own:
                    break
                selection = self._by_name(own) if is_by_name else None
                if is_by_name and selection is None:
                    continue
                files, started = list(dict.fromkeys(map(file_of, own))), time.monotonic()
                record = self._record(suite, selection or Selection(files=files), narrowing)
                seen = self._take_in(baseline, record, place, set(own))
                seconds = time.monotonic() - started - record.narrowing_seconds
                baseline.seconds |= dict.fromkeys(seen, seconds)
                waiting -= seen
                # Tests that ran out of time by name would do so again with the rest of their files.
                if seconds >= self._config.tests.timeout:
                    break
                if is_by_name and seen <= baseline.passing.keys() - baseline.failing.keys():
                    self._pass_together[frozenset(seen)] = True
        return baseline

    def run_whole(self, tests: Collection[str]) -> Baseline:
        """How these tests fare in the project's own commands, which decide for themselves what runs."""
        baseline = Baseline()
        for command in map(self.copy.command, suite_commands(self._config, self.written.sources.root)):
            run = self._run(command, Selection(), self._config.tests.timeout)
            self._take_in(baseline, ExecutionRecord(run.cases, problem=run.problem), 0, set(tests))
        self.warm.end_other_processes()
        return baseline

    def try_edits(self, edits: Edits, tests: Collection[str], baseline: Baseline) -> dict[str, Response]:
        """How each test responds to the edits, in a fresh process. One that is not reported is left out."""
        responses: dict[str, Response] = {}
        with self.copy.edited(edits), self.copy.watched(self._stop):
            for place, suite in enumerate(self._suites):
                waiting = [test for test in sorted(tests) if baseline.passing[test][0] == place]
                # A panic keeps the tests after it from running.
                for _ in range(_MOST_RERUNS):
                    if not waiting or self._stop.is_set():
                        break
                    cases = {test: baseline.passing[test][1] for test in waiting}
                    selection = _selection([case for own in cases.values() for case in own])
                    run = self._run(suite, selection, time_allowed(waiting, baseline))
                    found = self._responses(run, cases)
                    responses |= found
                    waiting = [test for test in waiting if found and test not in found]
        self.warm.end_other_processes()
        return responses

    def try_with_control(
        self, edits: Edits, tests: Collection[str], baseline: Baseline
    ) -> dict[str, Response]:
        """The same, but a failure counts only among tests that pass together with no edit.

        A test may rely on another that was not asked for, so all of them are the second choice.
        """
        for chosen in dict.fromkeys(map(frozenset, (tests, baseline.passing))):
            if self._pass_together.get(chosen) is False:
                continue
            responses = self.try_edits(edits, chosen, baseline)
            if failed_among(responses) and chosen not in self._pass_together:
                self._pass_together[chosen] = not failed_among(self.try_edits({}, chosen, baseline))
            if self._pass_together.get(chosen, True):
                return {test: response for test, response in responses.items() if test in tests}
        return {}

    def try_command(self, edits: Edits, command: str, seconds: float) -> TestRun:
        """Run any of the project's commands with the edits."""
        with self.copy.edited(edits), self.copy.watched(self._stop):
            run = self._run(self.copy.command(command), Selection(), seconds)
        self.warm.end_other_processes()
        return run

    def _by_name(self, tests: Sequence[str]) -> Selection | None:
        """Most runners name a case as its test is written, which spares running the rest of its file."""
        if len(tests) > _MOST_NAMED:
            return None
        cases = []
        for test_id in tests:
            test = self.written.find(test_id)
            if test is None or PLACEHOLDER.search(test_id) or not self.written.sources.is_test(test.file):
                return None
            name = test.key.name if " > " in test.key.name else test.definition.name
            cases.append(Result(test_id, name, "passed", test.file))
        return Selection(tests=cases)

    def _record(self, suite: Invocation | str, selection: Selection, narrowing: float) -> ExecutionRecord:
        seconds, secrets, started = self._config.tests.timeout, self._config.secrets, time.monotonic()
        try:
            if isinstance(suite, Invocation) and self._is_recorded:
                env, launcher = self.copy.env, self.copy.launcher
                record = record_execution(
                    suite, selection, self.written, env, seconds, secrets, narrowing, launcher
                )
                if record.cases or time.monotonic() >= started + seconds:
                    return record
            run = self._run(suite, selection, seconds)
            return ExecutionRecord(run.cases, problem=run.problem)
        finally:
            self.warm.end_other_processes()

    def _take_in(self, baseline: Baseline, record: ExecutionRecord, place: int, tests: set[str]) -> set[str]:
        """Add a run to the baseline. Gives the tests that it accounts for, whether or not they passed."""
        baseline.at_import = Executed.joined([baseline.at_import, record.at_import])
        baseline.loaded |= record.loaded
        reported, seen = ReportedTests(self.written, record.cases), set()
        if not record.cases:
            baseline.problem = self._paths.shortened(record.problem)
        for case in record.cases:
            written = reported.test_of(case)
            test = written.id if written else case.file or ""
            if case.outcome == "failed" and (test in tests or case.is_load_error):
                said = one_line(from_test("", case, self._paths).message, 200)
                baseline.problem = f"{case.id} fails: {said}"
                hidden = [own for own in tests if case.is_load_error and file_of(own) == case.file]
                for own in hidden or tests & {test}:
                    baseline.failing.setdefault(own, FailedTest(self._reader.response(case), said))
            if test not in tests:
                continue
            seen.add(test)
            if case.outcome == "passed":
                baseline.passing.setdefault(test, (place, []))[1].append(case)
            if case.id in record.by_case:
                parts = filter(None, [baseline.executed.get(test), record.by_case[case.id]])
                baseline.executed[test] = Executed.joined(parts)
        return seen

    def _run(self, suite: Invocation | str, selection: Selection, seconds: float) -> TestRun:
        command = suite if isinstance(suite, str) else suite.command_for(selection)
        secrets, reports = self._config.secrets, self._config.tests.reports
        return run_suite(
            command, self.copy.root, seconds, self.copy.env, secrets, reports, self.copy.launcher
        )

    def _responses(self, run: TestRun, cases: dict[str, list[Result]]) -> dict[str, Response]:
        responses = self._reader.reported(run.cases, cases)
        if run.exit_code is None:
            return cut_short(responses, cases)
        if responses or not (run.exit_code or run.problem):
            return responses
        return dict.fromkeys(cases, "unloaded")


def _without_row(case: Result) -> str:
    return case.id.partition("[")[0]


def _selection(cases: list[Result]) -> Selection:
    if len(set(map(_without_row, cases))) > _MOST_NAMED and all(case.file for case in cases):
        return Selection(files=Selection(tests=cases).all_files, only_tests=True)
    return Selection(tests=cases, only_tests=True)
