"""Tests that are judged together: which mutant they should meet next, and the verdict on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from vcsdd.codebase.mutants import Mutant
from vcsdd.codebase.scratch.runner_in_copy import Baseline
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.observations import CodePlace, Observations, Probe
from vcsdd.pipeline.mutation import SURVIVORS_FOR_HOLLOW, MutantOutcome, MutationVerdict, verdict_of

# Until this many mutants wait for it, a catch may still spare the run that shows their file to be loaded.
_PASSES_BEFORE_PROBE = 5
_MOST_MUTANTS_NEARBY = 12
# Tests that have caught a mutant meet only a sample of the others, unless there are few.
_SAMPLE, _FEW_ENOUGH_FOR_ALL = 3, 8


@dataclass(eq=False)
class Candidates:
    """The mutants that the groups draw on, each made only once."""

    code: ChosenCode
    baseline: Baseline

    @cached_property
    def of_change(self) -> list[Mutant]:
        """A change too small for a verdict of its own is judged with the functions that it lies in."""
        if not self.code.change.has_base:
            return self.code.executed_by(self.baseline.passing, self.baseline.executed)
        mutants = self.code.in_changed_lines()
        if len(mutants) < SURVIVORS_FOR_HOLLOW:
            return list(dict.fromkeys([*mutants, *self.code.in_changed_functions()]))
        return mutants


@dataclass(eq=False)
class Group:
    """A requirement's tests, the new tests that cite none, or all the tests of the change."""

    tests: frozenset[str]
    has_new_tests: bool
    candidates: Candidates
    seen: Observations
    # The group of all the tests. That one itself has None.
    whole: "Group | None" = None
    seconds_spent: float = field(default=0.0, init=False)

    @property
    def mutants(self) -> list[Mutant]:
        """The mutants that these tests are judged by.

        A change may be unsafe to mutate. New tests that pass without it then meet the other code they run.
        """
        is_unsafe = not self._in_change and bool(self.candidates.code.left_out)
        if is_unsafe and self.has_new_tests and self.seen.accepts_old_code(self.tests):
            return self._nearby
        return self._in_change

    @cached_property
    def _in_change(self) -> list[Mutant]:
        """The mutants in the functions that these tests may reach, first those on lines that they execute."""
        reached = (mutant for mutant in self.candidates.of_change if self.seen.may_reach(mutant, self.tests))
        return sorted(reached, key=lambda mutant: not self.seen.executes(mutant, self.tests))

    @cached_property
    def _nearby(self) -> list[Mutant]:
        """Mutants of the unchanged code that these tests execute, first in the functions that changed."""
        places, own = set(map(CodePlace.of, self._in_change)), set(self.candidates.of_change)
        executed = self.candidates.code.executed_by(self.tests, self.candidates.baseline.executed)
        others = (mutant for mutant in executed if mutant not in own)
        return sorted(others, key=lambda mutant: CodePlace.of(mutant) not in places)[:_MOST_MUTANTS_NEARBY]

    def outcomes(self) -> list[MutantOutcome]:
        """What the tests made of each of their mutants, the one that undoes the change first."""
        undone = self.seen.undoing_outcome(self.tests)
        # Old tests passed on the old code, so it is nothing against them that they still do.
        if undone == "survived" and not self.has_new_tests:
            undone = "not_run"
        return [undone, *(self.seen.outcome(mutant, self.tests) for mutant in self.mutants)]

    def verdict(self) -> MutationVerdict:
        """The verdict, were the run to end now."""
        if not self._has_second_chance():
            return self._verdict_on_change()
        if any(self.seen.outcome(mutant, self.tests) == "caught" for mutant in self._nearby):
            return "caught"
        return "unmeasured" if next(self._untried(self._nearby), None) else "hollow"

    def to_decide(self) -> Iterator[Mutant | Probe]:
        """What to run, in order, for as long as the tests have caught nothing."""
        if self._verdict_on_change() == "caught":
            return
        probes = self._needed_probes()
        yield from (probe for probe in probes if probe.place.function or len(probes) >= _PASSES_BEFORE_PROBE)
        yield from self._untried(self.mutants)
        yield from probes
        if self._has_second_chance() and self.verdict() != "caught":
            yield from self._untried(self._nearby)

    def to_find_survivors(self, is_thorough: bool) -> Iterator[Mutant | Probe]:
        """What else to run once the verdict is in, so that a reviewer learns what the tests let through."""
        takes_all = is_thorough or len(self.mutants) <= _FEW_ENOUGH_FOR_ALL
        yield from self._untried(self.mutants if takes_all else self.mutants[:_SAMPLE])
        yield from self._needed_probes()

    def _verdict_on_change(self) -> MutationVerdict:
        outcomes = self.outcomes()
        # A test may fail in the copy alone, for want of a secret, before it gets to the code that it checks.
        survived = outcomes.count("survived") if self.tests.isdisjoint(self.seen.failing) else 0
        return verdict_of(outcomes.count("caught"), survived)

    def _has_second_chance(self) -> bool:
        """Sound tests may pass through a changed function on their way to behaviour that was there before.

        That may be so of old tests, and of new ones where other tests do catch the change.
        """
        is_change_caught = self.whole is not None and self.whole._verdict_on_change() == "caught"
        return (is_change_caught or not self.has_new_tests) and self._verdict_on_change() == "hollow"

    def _untried(self, mutants: Sequence[Mutant]) -> Iterator[Mutant]:
        untried = (mutant for mutant in mutants if mutant not in self.seen.responses)
        return (mutant for mutant in untried if self.seen.may_reach(mutant, self.tests))

    def _needed_probes(self) -> list[Probe]:
        return [probe for mutant in self.mutants if (probe := self.seen.needed_probe(mutant, self.tests))]
