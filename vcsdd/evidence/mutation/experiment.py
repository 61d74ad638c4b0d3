"""Run chosen tests on the mutants of a change, and look for signs that the code was fitted to them."""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.execution.particular import particular_functions
from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.scratch.copies import Copies
from vcsdd.codebase.scratch.responses import Baseline
from vcsdd.evidence.doubts import find_doubts
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import ChosenTests
from vcsdd.evidence.mutation.groups import Group
from vcsdd.evidence.mutation.observations import Observations
from vcsdd.evidence.mutation.schedule import UNLOADABLE, Schedule
from vcsdd.evidence.mutation.verdicts import NO_TEST, Judge
from vcsdd.pipeline.mutation import MOST_SURVIVORS_SHOWN, MutationResult, TestsVerdict
from vcsdd.pipeline.text import count

_NO_TEST_AT_ALL = "No test is new, edited or linked to a requirement."
_NOT_CONFINED = (
    "This system cannot keep wrong code from writing outside its copy, so no mutant was run. "
    "A person may accept that risk by setting mutation.unconfined."
)
# Some recorders tell tests apart only by running each again. A probe can answer the same question later.
_SHARE_FOR_NARROWING = 0.05
# A second copy costs a few runs of the tests, so one copy works for as long as this many take.
_RUNS_BEFORE_SECOND_COPY = 4

logger = logging.getLogger(__name__)


@dataclass
class Experiment:
    """One change and its tests, in the confined copies."""

    name: str
    change: CodeChange
    tests: ChosenTests
    copies: Copies
    budget: float

    def __post_init__(self) -> None:
        self.code = ChosenCode(self.change, self.copies.config, self.copies.written)
        self.baseline, self._needs_build = Baseline(), False
        # By test, for those that were singled out and are hollow, the mutants that it accepts.
        self.accepted_by: dict[str, list[Mutant]] = {}

    def run(self, jobs: int | None = None) -> MutationResult:
        """The budget limits the search for survivors, and never what a verdict needs.

        Without a number of `jobs`, a long search gets a second copy if the tests allow that.
        """
        if reason := self._reason_not_to_run():
            return self._unmeasured(reason)
        tests, deadline = self.tests, time.monotonic() + self.budget
        if not self.change.has_base:
            logger.info("%s Whatever its tests execute is mutated instead.", self.change.problem)
        logger.info("Running %s against mutants.", count(len(tests.all or tests.others), "test"))
        self.copies.first.copy.touch(file.path for file in self.code.changed_files)
        self._measure_baseline()
        while len(self.copies.runners) < (jobs or 1):
            self._add_copy()
        self._seen = seen = Observations(self.baseline, self.code.undoing(), self.copies.written)
        if self.change.has_base:
            self._of_change = self.code.in_changed_lines()
        else:
            self._of_change = self.code.executed_by(self.baseline.passing, self.baseline.executed)

        whole, uncited = self._group(tests.all), self._group(tests.uncited)
        requirements = {name: self._group(own) for name, own in tests.by_requirement.items()}
        alone = {test: self._group(frozenset([test])) for test in sorted(tests.singled_out)}
        groups = [group for group in (*requirements.values(), uncited, *alone.values(), whole) if group.tests]
        if jobs is None and self._may_run_side_by_side():
            self._add_copy_if_it_pays(whole, groups, deadline)
        everyone, best = self._try_mutants(whole, groups, deadline)
        self.accepted_by = {test: own.survivors for test, own in alone.items() if own.verdict() == "hollow"}

        judge = Judge(everyone, self.copies.first.copy.left_out)
        verdicts = {name: judge.verdict_on(group, NO_TEST) for name, group in requirements.items()}
        on_whole = judge.verdict_on(whole, _NO_TEST_AT_ALL)
        on_uncited = judge.verdict_on(uncited, "Every new test cites a requirement.")
        changed = seen.undoing.functions if seen.undoing else frozenset()
        return MutationResult(
            self.name,
            on_whole,
            verdicts,
            on_uncited,
            mutants=judge.mutants([on_whole, on_uncited, *verdicts.values()]),
            placed=tuple(judge.placed()),
            best_survivors=tuple(map(judge.tried, best)),
            unrun=judge.unrun(),
            doubts=tuple(find_doubts(self.code, tests, self.baseline, self.copies.first)),
            catchers=frozenset(seen.catchers),
            red=frozenset(seen.red),
            ran={test: seen.code_run_by(test) for test in tests.all & seen.tests},
            functions=particular_functions(
                self.baseline.executed, tests.by_requirement, self.copies.written, changed
            ),
        )

    def _unmeasured(self, reason: str) -> MutationResult:
        def verdict(tests: frozenset[str]) -> TestsVerdict:
            return TestsVerdict("unmeasured", reason if tests else NO_TEST, tuple(sorted(tests)))

        requirements = {name: verdict(tests) for name, tests in self.tests.by_requirement.items()}
        return MutationResult(
            self.name, TestsVerdict("unmeasured", reason), requirements, verdict(self.tests.uncited)
        )

    def _reason_not_to_run(self) -> str:
        settings = self.copies.config.mutation
        if not settings.enabled:
            return "The setting mutation.enabled is off."
        if not (self.tests.all or self.tests.others):
            return _NO_TEST_AT_ALL
        # New tests of old code are measured on the code that they run.
        if (
            self.change.has_base
            and not self.code.changed_files
            and (self.change.source or not self.tests.new)
        ):
            return "No source file that may be mutated has changed."
        confined = self.copies.confinement
        if confined.can_write and not settings.unconfined:
            return _NOT_CONFINED
        self.code.spared = self.copies.spared
        return ""

    def _measure_baseline(self) -> None:
        """Where the tests pass with the changed files broken, they may import a build, so one is made."""
        runner, tests, changed = self.copies.first, self.tests.all, self.code.changed_files
        narrowing = self.budget * _SHARE_FOR_NARROWING if self.tests.are_judged_apart else 0
        self.baseline = runner.measure_baseline(tests, narrowing=narrowing)
        if not (tests and runner.builds) or any(file.path in self.baseline.loaded for file in changed):
            return
        broken = {file.path: UNLOADABLE for file in changed}
        if changed and set(runner.try_edits(broken, self.baseline.passing, self.baseline).values()) <= {
            "passed"
        }:
            logger.info("The tests do not load the source, so the project's build script runs before them.")
            runner.build_before_each_run()
            self._needs_build = True
            self.baseline = runner.measure_baseline(tests)

    def _add_copy(self) -> None:
        runner = self.copies.add()
        runner.copy.touch(file.path for file in self.code.changed_files)
        if self._needs_build:
            runner.build_before_each_run()

    def _may_run_side_by_side(self) -> bool:
        """Only tests that are confined to their own copy cannot share a file or a database."""
        confined, settings = self.copies.confinement, self.copies.config.mutation
        may_share = confined.can_write or confined.can_connect or settings.writable or settings.network
        return not may_share and len(self.copies.runners) == 1 and (os.cpu_count() or 1) > 1

    def _add_copy_if_it_pays(self, whole: Group, groups: list[Group], deadline: float) -> None:
        """Begin in one copy. Keep a second if most of the work remains, and the tests pass in both."""
        seen, started = self._seen, time.monotonic()
        trial = _RUNS_BEFORE_SECOND_COPY * max(self.baseline.seconds.values(), default=0)
        Schedule(whole, groups, self.copies, min(started + trial, deadline)).run()
        left = [mutant for mutant in whole.in_change if mutant not in seen.responses]
        if len(left) <= len(seen.responses) or deadline - time.monotonic() < trial:
            return
        self._add_copy()
        with ThreadPoolExecutor() as pool:
            runs = pool.map(
                lambda runner: runner.try_edits({}, seen.tests, self.baseline), self.copies.runners
            )
            if any(responses != dict.fromkeys(seen.tests, "passed") for responses in runs):
                self.copies.runners.pop()
                return
        logger.info("The tests pass side by side, so two mutants now run at once.")

    def _group(self, tests: frozenset[str]) -> Group:
        chosen = self.tests
        has_no_spec = not chosen.has_spec and tests <= chosen.uncited
        has_new = not tests.isdisjoint(chosen.new)
        return Group(tests, has_new, chosen.is_fix or has_no_spec, self.code, self._of_change, self._seen)

    def _try_mutants(self, whole: Group, groups: list[Group], deadline: float) -> tuple[Group, list[Mutant]]:
        """Gives the group of all the tests that were run, and its best survivors."""
        # A mutant is no survivor until it has met the other tests too, so they are left half of the time.
        halfway = (time.monotonic() + deadline) / 2
        Schedule(whole, groups, self.copies, halfway if self.tests.others else deadline).run()
        everyone = whole
        is_any_left = not all(self._seen.has_failed(mutant, whole.tests) for mutant in self._of_change)
        if self.tests.others and is_any_left:
            others = self.tests.others - self._seen.tests - self._seen.failing
            self.copies.first.measure_baseline(others, self.baseline)
            self._seen.take_in_baseline()
            everyone = self._group(whole.tests | self.tests.others)
        schedule = Schedule(everyone, [], self.copies, deadline)
        schedule.run()
        survivors = (
            mutant
            for mutant in everyone.in_change
            if self._seen.outcome(mutant, everyone.tests) == "survived"
        )
        on_each_line: dict[str, Mutant] = {}
        for mutant in sorted(survivors, key=lambda mutant: mutant.rank):
            on_each_line.setdefault(mutant.location, mutant)
        best = list(on_each_line.values())[:MOST_SURVIVORS_SHOWN]
        hollow = {group.tests: group.survivors for group in groups if group.verdict() == "hollow"}
        shown = [(everyone.tests, best), *hollow.items()]
        if all(schedule.confirm(own[:MOST_SURVIVORS_SHOWN], tests) for tests, own in shown):
            return everyone, sorted(best, key=lambda mutant: (mutant.path, mutant.line))
        logger.info(
            "A fresh process disagrees with a warm one, so the mutants are tried again in fresh ones."
        )
        self._seen.forget_warm_passes()
        for runner in self.copies.runners:
            runner.warm.is_allowed = False
        return self._try_mutants(whole, groups, deadline)
