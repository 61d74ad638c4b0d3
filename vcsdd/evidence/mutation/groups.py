"""Tests that are judged together: what they should meet next, and the verdict on them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.fitting.equalities import asserts_a_written_value
from vcsdd.codebase.fitting.signs import NewTest
from vcsdd.codebase.imports import module_name
from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.mutants.records import LeftOut
from vcsdd.codebase.stubs import Stub
from vcsdd.evidence.mutation.chosen_code import ChosenCode, Undoing
from vcsdd.evidence.mutation.observations import CodePlace, Observations, Probe
from vcsdd.pipeline.mutation import SURVIVORS_FOR_HOLLOW, MutationVerdict

# A verdict waits for no more than these: mutants of the change, and of the other code that the tests run.
_SAMPLE_OF_CHANGE, _MOST_NEARBY = 12, 12

Step = Mutant | Probe | Undoing


@dataclass(eq=False)
class Group:
    """A requirement's tests, the new tests that cite none, or all the tests of the change."""

    tests: frozenset[str]
    has_new_tests: bool
    # In a fix, or with no spec, a test may be there only to show that the code no longer raises an error.
    may_test_for_crash: bool
    code: ChosenCode
    of_change: Sequence[Mutant]
    seen: Observations

    @property
    def has_caught(self) -> bool:
        return not self.tests.isdisjoint(self.seen.catchers)

    @property
    def fails_on_old_code(self) -> bool:
        excusable = self.seen.met_old_error if self.may_test_for_crash else set()
        # A test that falls over before it gets to an exact assertion does the same on most mutants.
        stopped_early = filter(None, map(self.code.written.find, self.tests & self.seen.stopped_early))
        is_exact = any(map(asserts_a_written_value, NewTest.among(stopped_early)))
        return is_exact or not self.tests.isdisjoint(self.seen.red | excusable)

    @property
    def tests_spared_code(self) -> LeftOut | None:
        """A changed function that these tests need, but that is unsafe to mutate."""
        seen, changed = self.seen, self.seen.undoing.functions if self.seen.undoing else frozenset()
        responses = {own for test, own in (seen.undoing_responses or {}).items() if test in self.tests}
        run = {function for test in self.tests for function in seen.functions.get(test, changed)} & changed
        spared = (
            left
            for left in self.code.left_out
            if f"{left.location.rpartition(':')[0]}::{left.function}" in run
        )
        return (
            None
            if responses == {"passed"}
            else next((left for left in spared if left.is_whole_function), None)
        )

    @property
    def survivors(self) -> list[Mutant]:
        """The mutants that all of these tests accept, those of the change's functions first."""
        own = sorted(self.in_change, key=lambda mutant: not mutant.function)
        mutants = [*own, *(() if self.has_caught else self._nearby)]
        return [mutant for mutant in mutants if self.seen.outcome(mutant, self.tests) == "survived"]

    def verdict(self) -> MutationVerdict:
        """The verdict, once `to_decide` has nothing left."""
        if self.has_caught:
            return "caught"
        # A test may fail in the copy alone, for want of a secret, before it gets to the code that it checks.
        if self.fails_on_old_code or self.tests_spared_code or not self.tests.isdisjoint(self.seen.failing):
            return "unmeasured"
        is_hollow = len(self.survivors) >= SURVIVORS_FOR_HOLLOW or self.uncalled or self.accepted_stubs
        return "hollow" if is_hollow else "unmeasured"

    def to_decide(self) -> Iterator[Step]:
        """What to run, in order, for as long as the tests have caught nothing."""
        if self.has_caught or not self._is_concerned:
            return
        yield from self._trying(self.in_change[:_SAMPLE_OF_CHANGE])
        undoing = self.seen.undoing
        if undoing and not undoing.only_removes_files and self.seen.undoing_responses is None:
            yield undoing
        yield from self._trying(self._nearby)
        probes = [*map(Probe, self._named_but_not_run), *self.needed_probes([*self.in_change, *self._nearby])]
        yield from (probe for probe in probes if probe not in self.seen.probed)

    def needed_probes(self, mutants: Iterable[Mutant]) -> list[Probe]:
        return [probe for mutant in mutants if (probe := self.seen.needed_probe(mutant, self.tests))]

    @cached_property
    def in_change(self) -> list[Mutant]:
        """The mutants of the change that these tests may reach."""
        return [mutant for mutant in self.of_change if self.seen.may_reach(mutant, self.tests)]

    @property
    def uncalled(self) -> list[CodePlace]:
        """The changed functions that the new tests name, if they are seen to call none of the code."""
        places = [place for place in self._named_but_not_run if self.seen.is_in_use(place.path)]
        return places if all(self.seen.misses(place, self.tests) for place in places) else []

    @property
    def accepted_stubs(self) -> list[Stub]:
        """A stub has nothing to mutate, but is itself wrong code. It counts if each test names one."""
        named = [self.code.stubs_named_by(test) for test in sorted(self.tests)]
        if not (self.has_new_tests and all(named) and self.tests <= self.seen.tests):
            return []
        return list(dict.fromkeys(stub for own in named for stub in own))

    @property
    def _is_concerned(self) -> bool:
        """Old tests that do not reach the change have nothing to answer for."""
        return bool(self.tests & self.seen.tests) and (self.has_new_tests or bool(self.in_change))

    @cached_property
    def _nearby(self) -> list[Mutant]:
        """Mutants of the other code that the tests run: first of what changed, then of what they call."""
        if not self._is_concerned:
            return []
        changed = self.seen.undoing.functions if self.seen.undoing else frozenset()
        own, called = set(self.of_change), self.code.written.called_names(self.tests)

        def distance(mutant: Mutant) -> tuple[bool, bool]:
            return str(CodePlace.of(mutant)) not in changed, mutant.function.rpartition(".")[2] not in called

        executed = self.code.executed_by(self.tests, self.seen.baseline.executed)
        others = (
            mutant for mutant in executed if mutant not in own and self.seen.may_reach(mutant, self.tests)
        )
        return sorted(others, key=distance)[:_MOST_NEARBY]

    @cached_property
    def _named_but_not_run(self) -> list[CodePlace]:
        """What tests such as `assert callable(f)`, or a search of the source's text, are about."""
        seen, written = self.seen, self.code.written
        unrecorded = self.tests - seen.functions.keys()
        runs_code = any(map(seen.functions.get, self.tests)) or self.code.called_by(unrecorded)
        if runs_code or not (self.has_new_tests and seen.undoing and self.tests <= seen.tests):
            return []
        texts = (test.source.text_of(test.definition) for test in filter(None, map(written.find, self.tests)))
        words = set(re.findall(r"\w+", " ".join(texts)))
        places = map(CodePlace.named, sorted(seen.undoing.functions))
        named = (
            place for place in places if words & {place.function.rpartition(".")[2], module_name(place.path)}
        )
        return list(named)[:_MOST_NEARBY]

    def _trying(self, mutants: Sequence[Mutant]) -> Iterator[Step]:
        """A probe of a function comes first, since it may show that its other mutants need no run."""
        yield from (probe for probe in self.needed_probes(mutants) if probe.place.function)
        yield from (mutant for mutant in mutants if self.seen.yet_to_meet(mutant, self.tests))
