"""Try edits in test runners that stay alive, wherever they give what a fresh process would."""

import operator
import os
import threading
from collections.abc import Sequence
from itertools import takewhile

from vcsdd.codebase.runners.runner import Invocation, Warming
from vcsdd.codebase.scratch.project_copy import ProjectCopy
from vcsdd.codebase.scratch.responses import (
    Baseline,
    Response,
    ResponseReader,
    cut_short,
    failed_among,
    file_of,
    time_allowed,
)
from vcsdd.codebase.scratch.warm import WarmProcess
from vcsdd.workspace.scratch import end_processes_in


class WarmRuns:
    """The warm processes of one copy. Each starts when it is first needed, within `start_seconds`."""

    def __init__(
        self,
        copy: ProjectCopy,
        suites: Sequence[Invocation | str],
        reader: ResponseReader,
        start_seconds: float,
        stop: threading.Event,
    ) -> None:
        self.copy, self.is_allowed = copy, hasattr(os, "fork")
        self._suites, self._reader, self._start_seconds, self._stop = suites, reader, start_seconds, stop
        # By the place of its suite.
        self._processes: dict[int, WarmProcess] = {}
        # The tests that failed here with no mutant.
        self._needing_fresh_process: set[str] = set()

    def try_edit(
        self,
        path: str,
        data: bytes,
        batches: Sequence[Sequence[str]],
        baseline: Baseline,
        may_fail: bool = False,
    ) -> dict[str, Response] | None:
        """How tests respond to one edited file. None where only a fresh process can tell.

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
        likeliest = {test for test in tests if not warming.reloads or file_of(test) == file_of(tests[0])}
        for part in (likeliest, set(tests) - likeliest):
            undecided = (batch for batch in batches if not failed_among(responses).intersection(batch))
            if chosen := [own for batch in undecided if (own := [test for test in batch if test in part])]:
                found = self._run(suite, (path, lines[0]), data, chosen, baseline)
                if found is None or not (may_fail or self._is_mutants_doing(found, suite, baseline)):
                    return None
                responses |= found
        return responses

    def _can_patch(self, path: str, lines: tuple[int, int], baseline: Baseline) -> bool:
        """A patch comes too late for code that has run, and only a record tells which code that is."""
        sources = self._reader.written.sources
        function = sources.source(path).function_at(lines[0])
        if function is None or lines[1] > function.last_line:
            return False
        called = baseline.at_import.called.get(path, ())
        has_run = any(function.first_line <= line <= function.last_line for line in called)
        return function.kind == "test" or (path in baseline.loaded and not has_run)

    def _run(
        self, suite: int, place: tuple[str, int], data: bytes, batches: list[list[str]], baseline: Baseline
    ) -> dict[str, Response] | None:
        cases = {test: baseline.passing[test][1] for batch in batches for test in batch}
        process = self._process(suite, baseline)
        process.prepare(place[0])
        with self.copy.edited({place[0]: data}), self.copy.watched(self._stop):
            chosen = [[case for test in batch for case in cases[test]] for batch in batches]
            if (run := process.run(chosen, time_allowed(cases, baseline), place)) is None:
                return None
        responses = self._reader.reported(run.cases, cases)
        unloaded = {case.file for case in run.cases if case.is_load_error}
        responses |= {test: "unloaded" for test in cases.keys() - responses if file_of(test) in unloaded}
        responses = cut_short(responses, cases) if run.timed_out else responses
        # Such a server runs every test, so one is missing only if the run went wrong.
        return None if process.reloads and responses.keys() != cases.keys() else responses

    def _is_mutants_doing(self, responses: dict[str, Response], suite: int, baseline: Baseline) -> bool:
        """A test may fail only for its place in this order, or because the process is not fresh."""
        if not (failed := failed_among(responses)):
            return True
        process = self._process(suite, baseline)
        cases = [baseline.passing[test][1] for test in responses]
        if process.passes(cases, time_allowed(responses, baseline), frozenset(failed)):
            return True
        # A server that has changed sheds what it had kept, so the tests may pass there next time.
        if not process.has_changed:
            self._needing_fresh_process |= failed
        return False

    def close(self) -> None:
        """End the warm processes."""
        while self._processes:
            self._processes.popitem()[1].close()

    def end_other_processes(self) -> None:
        """End whatever else is still running in the copy."""
        servers = [process.pid for process in self._processes.values() if process.pid]
        end_processes_in(self.copy.folder, servers)

    def _warming(self, place: int) -> Warming | None:
        suite = self._suites[place]
        return suite.runner.warm if self.is_allowed and isinstance(suite, Invocation) else None

    def _process(self, place: int, baseline: Baseline) -> WarmProcess:
        suite = self._suites[place]
        assert isinstance(suite, Invocation) and suite.runner.warm
        files = sorted({file_of(test) for test, (own, _) in baseline.passing.items() if own == place})
        if place in self._processes and (
            self._processes[place].has_died or self._processes[place].files != files
        ):
            self._processes.pop(place).close()
            self.end_other_processes()
        if place not in self._processes:
            self._processes[place] = WarmProcess(
                suite, suite.runner.warm, files, self.copy, self._start_seconds
            )
        return self._processes[place]


def _differing_lines(old: bytes, new: bytes) -> tuple[int, int]:
    """The first and the last line of the old file that an edit touches."""
    before, after = old.splitlines(), new.splitlines()
    same_first, same_last = (
        sum(takewhile(bool, map(operator.eq, before[::step], after[::step]))) for step in (1, -1)
    )
    return same_first + 1, len(before) - same_last
