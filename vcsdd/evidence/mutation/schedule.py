"""Spend the budget: give the next run to the group of tests that is undecided and has had the least time."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event

from vcsdd.codebase.mutants.records import Mutant
from vcsdd.codebase.scratch.project_copy import Edits
from vcsdd.codebase.scratch.runner_in_copy import Response, RunnerInCopy
from vcsdd.codebase.syntax import language_of, parse
from vcsdd.evidence.mutation.chosen_code import Undoing
from vcsdd.evidence.mutation.groups import Candidates, Group
from vcsdd.evidence.mutation.observations import CodePlace, Observations, Probe
from vcsdd.pipeline.text import one_line

# A mutant may take this many times as long as the tests did without one, and a little more.
_SLOWDOWN, _SLACK_SECONDS = 3, 2
UNLOADABLE = b") this is no code in any language (\n"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    subject: Mutant | Probe | Undoing
    runner: RunnerInCopy
    group: Group | None
    started: float


@dataclass
class Schedule:
    """Unless it `is_thorough`, it stops soon after every group has its verdict."""

    groups: Sequence[Group]
    candidates: Candidates
    seen: Observations
    deadline: float
    is_thorough: bool

    def __post_init__(self) -> None:
        self._running: dict[Future[dict[str, Response]], _Run] = {}
        self._undoing = self.seen.undoing
        self._tried = 0

    def run(self, runners: Sequence[RunnerInCopy], stop: Event) -> None:
        """Keep each runner busy until nothing is left to learn, or the time is up."""
        idle = list(runners)
        with ThreadPoolExecutor(len(runners)) as pool:
            try:
                while True:
                    while idle and time.monotonic() < self.deadline and (chosen := self._next()):
                        self._start(pool, _Run(chosen[0], idle.pop(), chosen[1], time.monotonic()))
                    if not self._running:
                        return
                    # Without a timeout, Windows would not notice Ctrl-C.
                    for future in wait(self._running, 1, FIRST_COMPLETED).done:
                        finished = self._running.pop(future)
                        self._take_in(finished, future.result())
                        idle.append(finished.runner)
            finally:
                stop.set()

    def _next(self) -> tuple[Mutant | Probe | Undoing, Group | None] | None:
        if undoing := self._undoing:
            self._undoing = None
            return undoing, None
        busy = [run.subject for run in self._running.values()]
        groups = sorted(self.groups, key=lambda group: group.seconds_spent)
        wishes = [(group, group.to_decide()) for group in groups]
        wishes += [(group, group.to_find_survivors(self.is_thorough)) for group in groups]
        return next(((wish, group) for group, own in wishes for wish in own if wish not in busy), None)

    def _start(self, pool: ThreadPoolExecutor, run: _Run) -> None:
        edits, tests = self._edits_and_tests(run.subject)
        baseline = self.candidates.baseline
        deadline = min(self.deadline, run.started + _SLOWDOWN * baseline.seconds + _SLACK_SECONDS)
        self._running[pool.submit(run.runner.try_edits, edits, tests, baseline, deadline)] = run

    def _edits_and_tests(self, subject: Mutant | Probe | Undoing) -> tuple[Edits, set[str]]:
        seen = self.seen
        if isinstance(subject, Undoing):
            return subject.edits, set(seen.tests)
        if isinstance(subject, Mutant):
            return {subject.path: self.candidates.code.data_of(subject)}, seen.may_reach(subject, seen.tests)
        if not subject.place.function:
            return {subject.place.path: UNLOADABLE}, set(seen.tests)
        mutant = next(mutant for mutant in seen.responses if CodePlace.of(mutant) == subject.place)
        failing = with_failing_function(mutant)
        return ({mutant.path: failing}, seen.may_reach(mutant, seen.tests)) if failing else ({}, set())

    def _take_in(self, run: _Run, responses: dict[str, Response]) -> None:
        now, subject, seen = time.monotonic(), run.subject, self.seen
        if run.group:
            run.group.seconds_spent += now - run.started
        # It was the budget that ended this run, and not the mutant's own limit.
        if now >= self.deadline and "timeout" in responses.values():
            return
        if isinstance(subject, Probe):
            seen.add_probe(subject, responses)
            return
        if isinstance(subject, Undoing):
            seen.add_undoing(responses)
            outcome, shown = seen.undoing_outcome(seen.tests), "the change undone"
        else:
            seen.add_mutant(subject, responses)
            outcome, shown = seen.outcome(subject, seen.tests), f"{subject.location}  {subject.diff}"
        self._tried += 1
        # Whether a mutant that the tests pass is a survivor may yet depend on a probe.
        word = "passed" if outcome in ("survived", "not_run") else outcome
        logger.info("%3d  %-7s  %s", self._tried, word, one_line(shown, 120))


def with_failing_function(mutant: Mutant) -> bytes | None:
    """The mutant's file with a function that fails whenever it is called, in place of the mutated one."""
    source, language = parse(mutant.path, mutant.unmutated_text, is_test_file=False), language_of(mutant.path)
    holders = (
        function
        for function in source.functions
        if function.qualified_name == mutant.function and function.last_line == mutant.function_lines[-1]
    )
    body = next((function.body for function in holders), None)
    if body is None or language is None:
        return None
    old = source.data[body.start_byte : body.end_byte]
    new = language.behaviour.failing_body.encode().replace(b"{}", old)
    return source.data[: body.start_byte] + new + source.data[body.end_byte :]
