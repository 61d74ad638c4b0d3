"""Turn what the runs showed into the result, and say of whatever is unmeasured why it is."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from vcsdd.codebase.mutants import Mutant
from vcsdd.evidence.mutation.groups import Candidates, Group
from vcsdd.evidence.mutation.observations import Observations
from vcsdd.pipeline.mutation import TestsVerdict, TriedMutant
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.workspace.encoding import BYTE_ORDER_MARK
from vcsdd.workspace.secrets import mask_secrets

_WIDEST_CODE, _WIDEST_LINE = 200, 60
NO_TEST = "No test is linked to it."
_STUB = "a stub"
_MORE_TIME = "Raise mutation.budget, or give --budget."
_MORE_ROOM = (
    "The copy is confined: a test that writes elsewhere needs mutation.writable, and one that connects to a "
    "service needs mutation.network."
)


@dataclass
class Judge:
    """Reads the observations once every run has ended."""

    candidates: Candidates
    seen: Observations
    deadline: float
    # The ignored files and folders that were too large to copy.
    left_out_of_copy: list[str]

    def __post_init__(self) -> None:
        self._is_out_of_time = time.monotonic() >= self.deadline

    @cached_property
    def _mutants(self) -> dict[Mutant, TriedMutant]:
        own = self.candidates.of_change if self.seen.tests else []
        return {
            mutant: TriedMutant(
                mutant.location,
                _shown(mutant.original),
                _shown(mutant.replacement),
                self.seen.outcome(mutant, self.seen.every_test),
                False,
                *_rest_of_line(mutant),
            )
            for mutant in dict.fromkeys([*own, *self.seen.responses])
        }

    @cached_property
    def _undoing(self) -> list[TriedMutant]:
        undoing, outcome = self.seen.undoing, self.seen.undoing_outcome(self.seen.every_test)
        if undoing is None:
            return []
        return [
            TriedMutant(undoing.location, "the change", "the code as it was", outcome, undoes_change=True)
        ]

    def mutants(self, verdicts: Iterable[TestsVerdict]) -> tuple[TriedMutant, ...]:
        """Every mutant of the change, any others that were run, and the stubs behind these verdicts."""
        survivors = (mutant for judged in verdicts for mutant in judged.survivors)
        stubs = dict.fromkeys(mutant for mutant in survivors if mutant.replacement == _STUB)
        return (*self._undoing, *self._mutants.values(), *stubs)

    def verdict_on(self, group: Group, without_tests: str) -> TestsVerdict:
        """The verdict with its reason, which is `without_tests` for a group that has none."""
        if not group.tests:
            return TestsVerdict("unmeasured", without_tests)
        if group.tests.isdisjoint(self.seen.tests):
            details = "" if self._is_out_of_time else self.candidates.baseline.problem
            return TestsVerdict(
                "unmeasured", self._why_none_passes(), tuple(sorted(group.tests)), details=details
            )
        verdict, outcomes = group.verdict(), group.outcomes()
        tried = [next(iter(self._undoing), None), *map(self._mutants.get, group.mutants)]
        pairs = zip(tried, outcomes, strict=True)
        survivors = tuple(mutant for mutant, outcome in pairs if mutant and outcome == "survived")
        if verdict == "unmeasured" and (stubs := self._stubs_accepted_by(group)):
            verdict, survivors, reason = "hollow", stubs, "The tests pass though the code is only a stub."
        elif verdict == "unmeasured":
            reason = self._why_unmeasured(group)
        elif verdict == "hollow":
            reason = f"The tests caught no mutant, and {len(survivors)} survived."
        elif caught := outcomes.count("caught"):
            reason = f"The tests caught {count(caught, 'mutant')}, and {len(survivors)} survived."
        else:
            reason = "The tests caught no mutant of the change, but one in the code around it."
        return TestsVerdict(verdict, reason, tuple(sorted(group.tests)), survivors)

    def _stubs_accepted_by(self, group: Group) -> tuple[TriedMutant, ...]:
        """A stub has nothing to mutate, but is itself wrong code. It counts if each test names one."""
        named = [self.candidates.code.stubs_named_by(test) for test in sorted(group.tests)]
        if not (group.has_new_tests and all(named) and group.tests <= self.seen.tests):
            return ()
        stubs = dict.fromkeys(stub for own in named for stub in own)
        return tuple(TriedMutant(stub.location, stub.function, _STUB, "survived") for stub in stubs)

    def _why_none_passes(self) -> str:
        if self._is_out_of_time:
            return f"The tests did not finish within the budget. {_MORE_TIME}"
        problem = "None of the tests passes in a copy of the project."
        if self.left_out_of_copy:
            problem += f" The copy lacks what was too large: {some(self.left_out_of_copy)}."
        return f"{problem} {_MORE_ROOM}"

    def _why_unmeasured(self, group: Group) -> str:
        code, outcomes = self.candidates.code, group.outcomes()
        if (self._is_out_of_time and next(group.to_decide(), None)) or self._is_undoing_cut_short():
            return f"The budget ran out before a verdict. {_MORE_TIME}"
        if failing := sorted(group.tests & self.seen.failing):
            problem = f"{some(failing)} did not pass on the code as it is, and might have caught a mutant."
            return f"{problem} {_MORE_ROOM}"
        if not self.candidates.of_change:
            if code.left_out:
                first = code.left_out[0]
                return (
                    f"{first.function or 'The code'} at {first.location} is not mutated, as {first.reason}."
                )
            return "The code has nothing to mutate."
        if unloaded := sorted(self.seen.unloaded):
            return (
                f"The tests pass even when {some(unloaded)} is broken, so they do not load it. "
                "They may use a build, an installed copy or a running server."
            )
        if not {"survived", "crashed", "timeout"}.intersection(outcomes[1:]):
            return "The tests were not seen to reach the mutated code."
        failures = outcomes.count("crashed") + outcomes.count("timeout")
        return (
            f"{count(failures, 'mutant')} crashed or timed out, and {outcomes.count('survived')} survived, "
            "which is too few for a verdict."
        )

    def _is_undoing_cut_short(self) -> bool:
        return self._is_out_of_time and self.seen.undoing is not None and not self.seen.undoing_responses


def _rest_of_line(mutant: Mutant) -> tuple[str, str]:
    line = re.split(r"\r\n|\r|\n", mutant.unmutated_text.removeprefix(BYTE_ORDER_MARK))[mutant.line - 1]
    if mutant.last_line > mutant.line or len(line.strip()) > _WIDEST_LINE or mask_secrets(line) != line:
        return "", ""
    return line[: mutant.column].lstrip(), line[mutant.column + len(mutant.original) :].rstrip()


def _shown(code: str) -> str:
    return one_line(mask_secrets(code), _WIDEST_CODE)
