"""Run the base's tests, with their data and the runner's settings, on the new code.

Reading a diff cannot tell a test that was tampered with from one that was tidied. This run can.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.change import ChangedFile, CodeChange
from vcsdd.codebase.diagnostics.failures import FAILED_ASSERTIONS
from vcsdd.codebase.fingerprint import fingerprint_test_text
from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners import runner_settings
from vcsdd.codebase.runners.detection import with_detected_command
from vcsdd.codebase.scratch.copies import Copies
from vcsdd.codebase.scratch.responses import Baseline, FailedTest
from vcsdd.codebase.scratch.runner_in_copy import RunnerInCopy
from vcsdd.codebase.support_files import (
    SupportFiles,
    changes_runner_settings,
    is_loaded_unasked,
    recipe_files,
)
from vcsdd.codebase.syntax import parse
from vcsdd.codebase.written_tests import WrittenTest
from vcsdd.evidence.mutation.chosen_code import ChosenCode, old_code_with_new_tests, with_tests_of
from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.text import count
from vcsdd.workspace.config import Config
from vcsdd.workspace.encoding import source_text

# With these, the test met code that is gone or is called in another way, which says nothing of its behaviour.
NOT_BEHAVIOUR = ("missing", "unloaded", "timeout")
# The old tests may take this many times as long as today's did, and this much more for a build.
_SLOWDOWN, SLACK_SECONDS = 3, 30

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OldTest:
    """A test that passed at the base, and that now fails on the new code or no longer runs."""

    then: WrittenTest
    # The same test today, wherever it has moved to.
    now: WrittenTest | None
    is_running: bool
    failure: FailedTest | None
    # The ids of the functions that it ran at the base.
    functions: frozenset[str]


@dataclass
class OldTests:
    """`reported` is the run of today's tests, and `base_config` has the base's command for them."""

    change: CodeChange
    reported: ReportedTests
    copies: Copies
    base_config: Config
    # How long today's tests took, where that is known.
    suite_seconds: float = 0

    def __post_init__(self) -> None:
        # The base's test files that never end on the new code.
        self.unfinished: list[str] = []
        self._written = self.copies.written
        self._support = SupportFiles(self._written)

    def at_base(self) -> AbstractContextManager[RunnerInCopy]:
        """The copy, with every file as it was."""
        edits = {file.path: file.old_data for file in self.change.files}
        return self.copies.first.with_files(edits, self.base_config)

    def on_new_code(self, seconds: float | None = None) -> AbstractContextManager[RunnerInCopy]:
        """The copy, with only the tests and what they rest on as they were. A run may take `seconds`."""
        config = self.base_config.model_copy(deep=True)
        config.tests.timeout = seconds or config.tests.timeout
        return self.copies.first.with_files(self._restoring, config)

    def on_old_code(self) -> AbstractContextManager[RunnerInCopy]:
        """The copy, with only the code as it was."""
        edits = {
            file.path: old_code_with_new_tests(file)
            for file in self.change.files
            if file.path not in self._restoring or file.role == "source"
        }
        return self.copies.first.with_files(edits, self.copies.config)

    def find(self, wanted: Collection[str] | None = None) -> list[OldTest]:
        """Only what the change can have affected is run. `wanted` keeps that to these and edited ones."""
        suspects = {
            name: test
            for name, test in self._suspects().items()
            if wanted is None or name in wanted or name in self.edited_or_gone
        }
        if not suspects:
            return []
        logger.info("Running %s of the base on the new code.", count(len(suspects), "test"))
        tried = self._try_on_new_code(suspects, is_whole=self._has_shared_change and wanted is None)
        failures = {
            name: failed for name, failed in tried.failing.items() if failed.response not in NOT_BEHAVIOUR
        }
        took_part = {*tried.passing, *tried.failing, *self._skipped}
        stopped = {name for name in took_part & suspects.keys() if not self._is_running(suspects[name])}
        if not (chosen := (failures.keys() | stopped) - self._failing_now):
            return []
        with self.at_base() as runner:
            base = runner.measure_baseline(chosen)
            passed = sorted(chosen & base.passing.keys() - base.failing.keys())
            functions = {name: functions_run_by(name, base, runner) for name in passed}
        return [
            OldTest(
                suspects[name],
                self.successor(suspects[name]),
                name not in stopped,
                failures.get(name),
                functions[name],
            )
            for name in passed
        ]

    def _try_on_new_code(self, suspects: dict[str, WrittenTest], is_whole: bool) -> Baseline:
        """An old test may loop for ever on new code. That must neither hold up the gate nor hide the rest."""

        def run(copy: AbstractContextManager[RunnerInCopy]) -> tuple[Baseline, float]:
            with copy as runner:
                started = time.monotonic()
                tried = runner.run_whole(suspects) if is_whole else runner.measure_baseline(suspects)
                return tried, time.monotonic() - started

        most = self.base_config.tests.timeout
        allowed = min(_SLOWDOWN * self.suite_seconds + SLACK_SECONDS, most)
        tried, seconds = run(self.on_new_code(allowed))
        if seconds < allowed:
            return tried
        # The change may have left out the slow tests, so only the base can say how long they need.
        needed = min(_SLOWDOWN * run(self.at_base())[1] + 1, most)
        if needed > allowed:
            tried, seconds = run(self.on_new_code(needed))
            if seconds < needed:
                return tried
        return self._try_file_by_file(suspects, needed)

    def _try_file_by_file(self, suspects: dict[str, WrittenTest], allowed: float) -> Baseline:
        by_file, tried = defaultdict(list), Baseline()
        for name, test in suspects.items():
            if name in self._in_changed_files or self._is_running(test):
                by_file[test.file].append(name)
        with self.on_new_code(allowed) as runner:
            for file, tests in by_file.items():
                started = time.monotonic()
                runner.measure_baseline(tests, tried)
                if time.monotonic() - started >= allowed:
                    self.unfinished.append(file)
        return tried

    def ran_at_base(self) -> bool:
        """Whether the base's own commands get as far as a test on this machine."""
        with self.at_base() as runner:
            ran = runner.run_whole([test.id for test in runner.written])
        return bool(ran.passing or ran.failing)

    def catch_any(self, test: str, mutants: list[Mutant], code: ChosenCode) -> bool:
        """Whether a test, as it was at the base, catches one of these mutants of the new code."""
        with self.on_new_code() as runner:
            baseline = runner.measure_baseline([test])
            tried = (
                runner.try_edits(
                    {mutant.path: self._with_old_tests(mutant.path, code.data_of(mutant))}, [test], baseline
                )
                for mutant in (mutants if test in baseline.passing else ())
            )
            return any(responses.get(test) in FAILED_ASSERTIONS for responses in tried)

    def successor(self, test: WrittenTest) -> WrittenTest | None:
        """The test as it is written now, though it was moved or renamed."""
        if test.id not in self._in_changed_files:
            return test
        others = self._in_changed_files.keys() | self._unchanged
        return self._written.follow(test.id, test.likeness, others)

    @cached_property
    def edited_or_gone(self) -> dict[str, WrittenTest]:
        return {
            name: test
            for name, test in self._in_changed_files.items()
            if (now := self._written.find(name)) is None or now.digest != test.digest
        }

    def _suspects(self) -> dict[str, WrittenTest]:
        if self._has_shared_change:
            unchanged = {test.id: test for test in self._written if test.id in self._unchanged}
            return unchanged | self._in_changed_files
        suspects = dict(self.edited_or_gone)
        if any(file.path not in self._restoring or file.role == "source" for file in self.change.files):
            altered = {file.path for file in self.change.tests if _alters_its_tests(file)}
            suspects |= {name: test for name, test in self._in_changed_files.items() if test.file in altered}
        else:
            # With the same code, a test that still runs cannot have begun to fail.
            suspects = {name: test for name, test in suspects.items() if not self._is_running(test)}
        stopped = (test for test in self._in_changed_files.values() if not self._is_running(test))
        return suspects | {test.id: test for test in stopped} | self._skipped

    @cached_property
    def _in_changed_files(self) -> dict[str, WrittenTest]:
        return {test.id: test for test in tests_at_base(self.change)}

    @cached_property
    def _unchanged(self) -> set[str]:
        changed = {file.path for file in self.change.files if not file.is_only_reformatted}
        return {test.id for test in self._written if test.file not in changed}

    @cached_property
    def _skipped(self) -> dict[str, WrittenTest]:
        """New source can make an unchanged test skip itself."""
        cases = (case for case in self.reported.cases if case.outcome == "skipped" and self.change.source)
        tests = filter(None, map(self.reported.test_of, cases))
        changed = {file.path for file in self.change.files}
        return {test.id: test for test in tests if test.file not in changed and not self._is_running(test)}

    @cached_property
    def _failing_now(self) -> set[str]:
        failed = (case for case in self.reported.cases if case.outcome == "failed")
        return {test.id for test in map(self.reported.test_of, failed) if test}

    def _is_running(self, test: WrittenTest) -> bool:
        now = self.successor(test)
        cases = self.reported.cases_of(now.file, now.id) if now else []
        return any(case.outcome != "skipped" for case in cases)

    @cached_property
    def _restoring(self) -> dict[str, bytes | None]:
        edits: dict[str, bytes | None] = {}
        for file in self.change.files:
            if file.role == "test" or file.path.endswith(LINKS_FILE) or self._is_changed_support(file):
                edits[file.path] = file.old_data
            elif file.role == "source" and file.new_data is not None and (file.old.tests or file.new.tests):
                edits[file.path] = with_tests_of(file.old, file.new)
        return edits

    def _with_old_tests(self, path: str, data: bytes) -> bytes:
        file = next(
            (file for file in self.change.files if file.path == path and path in self._restoring), None
        )
        return with_tests_of(file.old, parse(path, source_text(data), is_test_file=False)) if file else data

    def _is_changed_support(self, file: ChangedFile) -> bool:
        if file.path in recipe_files(self.base_config.tests.commands):
            return True
        is_settings = runner_settings(file.path, "") is not None
        return changes_runner_settings(file) if is_settings else self._support.is_support(file.path)

    @cached_property
    def _has_shared_change(self) -> bool:
        """Whether something has changed that any test may rest on, or that decides which of them run."""
        then = with_detected_command(self.base_config, self._written.sources.root)
        is_new_command = then.tests.commands != self.copies.config.tests.commands
        return is_new_command or any(
            self._is_shared(file) for file in self.change.files if file.path in self._restoring
        )

    def _is_shared(self, file: ChangedFile) -> bool:
        if file.role == "source" or file.path.endswith(LINKS_FILE) or file.is_only_reformatted:
            return file.role == "source" and self._support.is_support(file.path)
        if file.status == "added":
            return is_loaded_unasked(file.path) or runner_settings(file.path, "") is not None
        return not file.old.tests


def tests_at_base(change: CodeChange) -> list[WrittenTest]:
    """The tests that the changed files had."""
    files = (file for file in change.files if file.role and not file.is_only_reformatted)
    return [WrittenTest(file.path, test, file.old) for file in files for test in file.old.tests]


def functions_run_by(test: str, baseline: Baseline, runner: RunnerInCopy) -> frozenset[str]:
    """The ids of the functions that a test was recorded to run or, with no exact record, that it calls."""
    sources, executed = runner.written.sources, baseline.executed.get(test)
    if executed and executed.grain == "test":
        return frozenset(function.id for function in executed.functions(sources))
    return frozenset(function.id for function in sources.functions_named(runner.written.called_names([test])))


def _alters_its_tests(file: ChangedFile) -> bool:
    """Whether the rest of a test file has changed in a way that could change what its tests mean."""
    then, now = (fingerprint_test_text(file.path, source.text) for source in (file.old, file.new))
    return then.support != now.support or now.has_new_import(then)
