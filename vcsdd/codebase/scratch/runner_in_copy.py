"""Run chosen tests in a copy of the project: first as it is, and then with one edit after another."""

import operator
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal, NamedTuple, get_args

from vcsdd.codebase.diagnostics.failures import Failure, how_it_failed
from vcsdd.codebase.diagnostics.traces import from_test
from vcsdd.codebase.execution.record import Executed, ExecutionRecord
from vcsdd.codebase.execution.recording import record_execution
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners import node_packages
from vcsdd.codebase.runners.detection import suite_commands, with_detected_command
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Invocation, Selection, Warming
from vcsdd.codebase.scratch.project_copy import Edits, ProjectCopy
from vcsdd.codebase.scratch.warm import WarmProcess
from vcsdd.codebase.test_runs import TestRun, run_suite
from vcsdd.codebase.written_tests import PLACEHOLDER, WrittenTests
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.config import Config
from vcsdd.workspace.memo import forget
from vcsdd.workspace.scratch import end_processes_in, memory_used_in

# A test is `unloaded` when the run failed before it.
Response = Literal["passed", "unloaded"] | Failure

MEMORY_LIMIT_BYTES = 2 * 2**30
_WATCH_SECONDS = 0.25
_MOST_RERUNS = 5
# A mutant may take this many times as long as the tests did without one, and a little more.
_SLOWDOWN, _SLACK_SECONDS = 3, 2
# More tests than this are chosen by their files, to keep the command short.
_MOST_NAMED = 60
_MOST_TELLING_FIRST: tuple[Response, ...] = (*get_args(Failure), "passed")


class FailedTest(NamedTuple):
    """How a test failed, and what it said."""

    response: Response
    message: str


@dataclass
class Baseline:
    """How the chosen tests fare on the code as it is. A test is known by its written id, or by its file."""

    # For each test that passes, the place of its suite among the project's, and its cases that passed.
    passing: dict[str, tuple[int, list[Result]]] = field(default_factory=dict)
    # The tests that failed in some case, or may not have loaded.
    failing: dict[str, FailedTest] = field(default_factory=dict)
    # What each test executed, where that could be recorded.
    executed: dict[str, Executed] = field(default_factory=dict)
    # What ran as modules loaded, and the source files that were seen to load.
    at_import: Executed = field(default_factory=Executed)
    loaded: frozenset[str] = frozenset()
    # Why some tests are not among the passing ones.
    problem: str = ""
    # By test, how long the whole run took in which it passed.
    seconds: dict[str, float] = field(default_factory=dict)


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
        # Each warm process, by the place of its suite.
        self._warm: dict[int, WarmProcess] = {}
        # The tests that failed in a warm process with no mutant.
        self._needing_fresh_process: set[str] = set()
        # Whether some tests pass in a fresh process with no edit, when they are all that runs.
        self._pass_together: dict[frozenset[str], bool] = {}
        self.may_be_warm = hasattr(os, "fork")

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
        self._is_recorded = self.may_be_warm = False

    def measure_baseline(
        self, tests: Collection[str], baseline: Baseline | None = None, narrowing: float = 0
    ) -> Baseline:
        """Run the tests once, record what they execute, and add that to a baseline.

        Some recorders tell tests apart only by running each again, which may take `narrowing` seconds.
        """
        baseline, waiting = baseline or Baseline(), set(tests)
        for place, suite in enumerate(self._suites):
            for is_by_name in (True, False) if isinstance(suite, Invocation) else (False,):
                own = sorted(
                    test for test in waiting if isinstance(suite, str) or suite.holds(_file_of(test))
                )
                if not own:
                    break
                selection = self._by_name(own) if is_by_name else None
                if is_by_name and selection is None:
                    continue
                files, started = list(dict.fromkeys(map(_file_of, own))), time.monotonic()
                record = self._record(suite, selection or Selection(files=files), narrowing)
                seen = self._take_in(baseline, record, place, set(own))
                baseline.seconds |= dict.fromkeys(seen, time.monotonic() - started - record.narrowing_seconds)
                waiting -= seen
                # Tests that ran out of time by name would do so again with the rest of their files.
                if time.monotonic() - started - record.narrowing_seconds >= self._config.tests.timeout:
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
        self._end_processes()
        return baseline

    def try_edits(self, edits: Edits, tests: Collection[str], baseline: Baseline) -> dict[str, Response]:
        """How each test responds to the edits, in a fresh process. One that is not reported is left out."""
        responses: dict[str, Response] = {}
        with self.copy.edited(edits), self._watched():
            for place, suite in enumerate(self._suites):
                waiting = [test for test in sorted(tests) if baseline.passing[test][0] == place]
                # A panic keeps the tests after it from running.
                for _ in range(_MOST_RERUNS):
                    if not waiting or self._stop.is_set():
                        break
                    cases = {test: baseline.passing[test][1] for test in waiting}
                    selection = _selection([case for own in cases.values() for case in own])
                    run = self._run(suite, selection, _time_allowed(waiting, baseline))
                    found = self._responses(run, cases)
                    responses |= found
                    waiting = [test for test in waiting if found and test not in found]
        self._end_processes()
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
            if _failed(responses) and chosen not in self._pass_together:
                self._pass_together[chosen] = not _failed(self.try_edits({}, chosen, baseline))
            if self._pass_together.get(chosen, True):
                return {test: response for test, response in responses.items() if test in tests}
        return {}

    def try_command(self, edits: Edits, command: str, seconds: float) -> TestRun:
        """Run any of the project's commands with the edits."""
        with self.copy.edited(edits), self._watched():
            run = self._run(self.copy.command(command), Selection(), seconds)
        self._end_processes()
        return run

    def try_warm(
        self,
        path: str,
        data: bytes,
        batches: Sequence[Sequence[str]],
        baseline: Baseline,
        may_fail: bool = False,
    ) -> dict[str, Response] | None:
        """What `try_edits` gives for one file, without starting the runner. None where that cannot be done.

        A batch of tests may stop at its first failure, which is believed unchecked if they `may_fail`.
        """
        tests = [test for batch in batches for test in batch]
        suites = {baseline.passing[test][0] for test in tests}
        warming = self._warming(suite := min(suites)) if len(suites) == 1 else None
        if not warming or not self._needing_fresh_process.isdisjoint(tests):
            return None
        lines = _differing_lines(self.copy.read(path) or b"", data)
        if not (warming.reloads or self._can_patch(path, lines, baseline)):
            return None
        responses: dict[str, Response] = {}
        # Such a server loads each file anew for each run, so the likeliest file has a run to itself.
        likeliest = {test for test in tests if not warming.reloads or _file_of(test) == _file_of(tests[0])}
        for part in (likeliest, set(tests) - likeliest):
            undecided = (batch for batch in batches if not _failed(responses).intersection(batch))
            if chosen := [own for batch in undecided if (own := [test for test in batch if test in part])]:
                found = self._run_warm(suite, (path, lines[0]), data, chosen, baseline)
                if found is None or not (may_fail or self._is_mutants_doing(found, suite, baseline)):
                    return None
                responses |= found
        return responses

    def _can_patch(self, path: str, lines: tuple[int, int], baseline: Baseline) -> bool:
        """A patch comes too late for code that has run, and only a record tells which code that is."""
        sources = self.written.sources
        function = sources.source(path).function_at(lines[0])
        if function is None or lines[1] > function.last_line:
            return False
        called = baseline.at_import.called.get(path, ())
        has_run = any(function.first_line <= line <= function.last_line for line in called)
        return function.kind == "test" or (path in baseline.loaded and not has_run)

    def _run_warm(
        self, suite: int, place: tuple[str, int], data: bytes, batches: list[list[str]], baseline: Baseline
    ) -> dict[str, Response] | None:
        cases = {test: baseline.passing[test][1] for batch in batches for test in batch}
        process = self._warm_process(suite, baseline)
        process.prepare(place[0])
        with self.copy.edited({place[0]: data}), self._watched():
            chosen = [[case for test in batch for case in cases[test]] for batch in batches]
            if (run := process.run(chosen, _time_allowed(cases, baseline), place)) is None:
                return None
        responses = self._reported(run.cases, cases)
        unloaded = {case.file for case in run.cases if case.is_load_error}
        responses |= {test: "unloaded" for test in cases.keys() - responses if _file_of(test) in unloaded}
        responses = _cut_short(responses, cases) if run.timed_out else responses
        # Such a server runs every test, so one is missing only if the run went wrong.
        return None if process.reloads and responses.keys() != cases.keys() else responses

    def _is_mutants_doing(self, responses: dict[str, Response], suite: int, baseline: Baseline) -> bool:
        """A test may fail only for its place in this order, or because the process is not fresh."""
        if not (failed := _failed(responses)):
            return True
        process = self._warm_process(suite, baseline)
        cases = [baseline.passing[test][1] for test in responses]
        if process.passes(cases, _time_allowed(responses, baseline), frozenset(failed)):
            return True
        # A server that has changed sheds what it had kept, so the tests may pass there next time.
        if not process.has_changed:
            self._needing_fresh_process |= failed
        return False

    def close(self) -> None:
        """End the warm processes."""
        while self._warm:
            self._warm.popitem()[1].close()

    def _warming(self, place: int) -> Warming | None:
        suite = self._suites[place]
        return suite.runner.warm if self.may_be_warm and isinstance(suite, Invocation) else None

    def _warm_process(self, place: int, baseline: Baseline) -> WarmProcess:
        suite = self._suites[place]
        assert isinstance(suite, Invocation) and suite.runner.warm
        files = sorted({_file_of(test) for test, (own, _) in baseline.passing.items() if own == place})
        if place in self._warm and (self._warm[place].has_died or self._warm[place].files != files):
            self._warm.pop(place).close()
            self._end_processes()
        if place not in self._warm:
            seconds = self._config.tests.timeout
            self._warm[place] = WarmProcess(suite, suite.runner.warm, files, self.copy, seconds)
        return self._warm[place]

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
            self._end_processes()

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
                hidden = [own for own in tests if case.is_load_error and _file_of(own) == case.file]
                for own in hidden or tests & {test}:
                    baseline.failing.setdefault(own, FailedTest(self._response(case), said))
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

    def _reported(self, ran: Iterable[Result], cases: dict[str, list[Result]]) -> dict[str, Response]:
        """For each test, the most telling response among those of its cases that ran."""
        test_of = {case.id: test for test, own in cases.items() for case in own}
        responses: dict[str, Response] = {}
        for case in ran:
            if case.id in test_of and case.outcome != "skipped" and not case.is_load_error:
                found = (self._response(case), responses.get(test_of[case.id], "passed"))
                responses[test_of[case.id]] = min(found, key=_MOST_TELLING_FIRST.index)
        return responses

    def _responses(self, run: TestRun, cases: dict[str, list[Result]]) -> dict[str, Response]:
        responses = self._reported(run.cases, cases)
        if run.exit_code is None:
            return _cut_short(responses, cases)
        if responses or not (run.exit_code or run.problem):
            return responses
        return dict.fromkeys(cases, "unloaded")

    def _response(self, case: Result) -> Response:
        return (
            "passed"
            if case.outcome == "passed"
            else how_it_failed(case, self._paths, self.written.sources.is_test)
        )

    def _end_processes(self) -> None:
        end_processes_in(self.copy.folder, [process.pid for process in self._warm.values() if process.pid])

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """End the block's processes when they take too much memory, and when told to stop."""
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


def _file_of(test: str) -> str:
    return test.partition("::")[0]


def _failed(responses: dict[str, Response]) -> set[str]:
    return {test for test, response in responses.items() if response != "passed"}


def _differing_lines(old: bytes, new: bytes) -> tuple[int, int]:
    """The first and the last line of the old file that an edit touches."""
    before, after = old.splitlines(), new.splitlines()
    same_first, same_last = (
        sum(takewhile(bool, map(operator.eq, before[::step], after[::step]))) for step in (1, -1)
    )
    return same_first + 1, len(before) - same_last


def _time_allowed(tests: Iterable[str], baseline: Baseline) -> float:
    return _SLOWDOWN * sum({baseline.seconds[test] for test in tests}) + _SLACK_SECONDS


def _without_row(case: Result) -> str:
    return case.id.partition("[")[0]


def _selection(cases: list[Result]) -> Selection:
    if len(set(map(_without_row, cases))) > _MOST_NAMED and all(case.file for case in cases):
        return Selection(files=Selection(tests=cases).all_files, only_tests=True)
    return Selection(tests=cases, only_tests=True)


def _cut_short(responses: dict[str, Response], tests: Iterable[str]) -> dict[str, Response]:
    """A timeout is laid on every test of its run that had not failed by then."""
    return {
        test: "timeout" if responses.get(test, "passed") == "passed" else responses[test] for test in tests
    }
