"""Decide what to run next: first whatever a verdict needs, and then more mutants while the budget lasts."""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.scratch.copies import Copies
from vcsdd.codebase.scratch.project_copy import Edits
from vcsdd.codebase.scratch.runner_in_copy import RunnerInCopy
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.syntax import language_of
from vcsdd.codebase.syntax.expressions import next_statement, spliced
from vcsdd.codebase.syntax.nodes import text
from vcsdd.evidence.mutation.chosen_code import Undoing
from vcsdd.evidence.mutation.groups import Group, Step
from vcsdd.evidence.mutation.observations import CodePlace, Probe
from vcsdd.pipeline.text import PROGRESS

UNLOADABLE = b") this is no code in any language (\n"

logger = logging.getLogger(__name__)


@dataclass
class Schedule:
    """`whole` holds every test that is to meet the mutants, and `groups` are the parts that get a verdict."""

    whole: Group
    groups: Sequence[Group]
    copies: Copies
    deadline: float

    def __post_init__(self) -> None:
        self._seen, self._code = self.whole.seen, self.whole.code
        self._untried = deque(self.whole.in_change)
        self._busy: dict[Future[Callable[[], None]], tuple[Step, RunnerInCopy]] = {}

    def run(self) -> None:
        """Keep each copy busy until nothing is left to learn, or every verdict is in and the time is up."""
        idle = list(self.copies.runners)
        with ThreadPoolExecutor(len(idle)) as pool:
            try:
                while True:
                    while idle and (step := self._next()):
                        runner = idle.pop()
                        self._busy[pool.submit(self._prepared(step), runner)] = step, runner
                    if not self._busy:
                        return
                    # Without a timeout, Windows would not notice Ctrl-C.
                    for future in wait(self._busy, 1, FIRST_COMPLETED).done:
                        idle.append(self._busy.pop(future)[1])
                        future.result()()
                        logger.info("Mutants: %d tried.", len(self._seen.responses), extra=PROGRESS)
            except BaseException:
                self.copies.stop.set()
                raise

    def confirm(self, survivors: Sequence[Mutant], tests: frozenset[str]) -> bool:
        """Whether the survivors of a warm process survive in a fresh one too. They are tried all at once."""
        waiting = [mutant for mutant in survivors if mutant in self._seen.unconfirmed]
        while waiting:
            by_file: dict[str, list[Mutant]] = defaultdict(list)
            for mutant in waiting:
                if all(_are_apart(mutant, other) for other in by_file[mutant.path]):
                    by_file[mutant.path].append(mutant)
            together = [mutant for own in by_file.values() for mutant in own]
            if not self._survive(together, tests):
                return False
            waiting = [mutant for mutant in waiting if mutant not in together]
        return True

    def _survive(self, mutants: list[Mutant], tests: frozenset[str]) -> bool:
        """Mutants that fail a test together may each pass it alone, so such a set is tried in halves."""
        paths = {mutant.path for mutant in mutants}
        edits = {path: self._code.data_of(*(one for one in mutants if one.path == path)) for path in paths}
        reachers = {test for mutant in mutants for test in self._seen.may_reach(mutant, tests)}
        if set(self.copies.first.try_edits(edits, reachers, self._seen.baseline).values()) == {"passed"}:
            return True
        return len(mutants) > 1 and all(self._survive(half, tests) for half in (mutants[::2], mutants[1::2]))

    def _next(self) -> Step | None:
        busy = [step for step, _ in self._busy.values()]
        return next((step for step in self._wishes() if step not in busy), None)

    def _wishes(self) -> Iterator[Step]:
        seen, tests = self._seen, self.whole.tests
        for group in self.groups:
            yield from group.to_decide()
        while self._untried and time.monotonic() < self.deadline:
            mutant = self._untried.popleft()
            if seen.yet_to_meet(mutant, tests) and not seen.has_failed(mutant, tests):
                yield mutant
        if not self._busy:
            yield from self.whole.needed_probes(self.whole.in_change)

    def _prepared(self, step: Step) -> Callable[[RunnerInCopy], Callable[[], None]]:
        """The run for another thread. It gives back how to take in its result, which this thread does."""
        seen, tests = self._seen, self.whole.tests & self._seen.tests
        if isinstance(step, Mutant):
            return partial(self._try_mutant, step, self._batches(step))
        edits = step.edits if isinstance(step, Undoing) else _breaking(step.place, self._code.written.sources)
        take_in = partial(seen.add_probe, step) if isinstance(step, Probe) else seen.add_undoing
        return lambda runner: partial(
            take_in, runner.try_with_control(edits, tests, seen.baseline) if edits else {}
        )

    def _batches(self, mutant: Mutant) -> list[list[str]]:
        """Each group stops at its first failure, unless it has yet to catch anything."""
        seen = self._seen
        batches: list[list[str]] = []
        waiting = seen.yet_to_meet(mutant, self.whole.tests)
        # Once the time is up, a run is only for the verdicts that are still open.
        undecided = {test for group in self.groups if not group.has_caught for test in group.tests}
        if time.monotonic() >= self.deadline and waiting & undecided:
            waiting &= undecided
        likeliest = sorted(
            waiting, key=lambda test: (test not in seen.catchers, len(seen.functions.get(test, ())), test)
        )
        for group in self.groups:
            own = [test for test in likeliest if test in group.tests]
            batches += [own] if group.has_caught else ([test] for test in own)
        return [*filter(None, batches), likeliest]

    def _try_mutant(
        self, mutant: Mutant, batches: list[list[str]], runner: RunnerInCopy
    ) -> Callable[[], None]:
        seen, data, tests = self._seen, self._code.data_of(mutant), batches[-1]
        warm = runner.warm.try_edit(mutant.path, data, batches, seen.baseline)
        edits = {mutant.path: data}
        responses = runner.try_with_control(edits, tests, seen.baseline) if warm is None else warm
        return partial(seen.add_mutant, mutant, tests, responses, warm is not None)


def _are_apart(one: Mutant, other: Mutant) -> bool:
    return one.last_line < other.line or other.last_line < one.line


def _breaking(place: CodePlace, sources: ProjectSources) -> Edits:
    """A file that does not load, or one with a function that fails whenever it is called."""
    if not place.function:
        return {place.path: UNLOADABLE}
    source, language = sources.source(place.path), language_of(place.path)
    function = sources.function(str(place))
    if function is None or (body := function.definition.body) is None or language is None:
        return {}
    failing = language.behaviour.failing_body.replace("{then}", next_statement(source.data, body))
    return {place.path: spliced(source.data, [(body, failing.replace("{}", text(body)))])}
