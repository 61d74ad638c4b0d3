"""Turn what the runs showed into the result, and say of whatever is unmeasured why it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from vcsdd.codebase.mutants import Mutant
from vcsdd.evidence.mutation.groups import Group
from vcsdd.pipeline.mutation import SURVIVORS_FOR_HOLLOW, PlacedMutant, TestsVerdict, TriedMutant
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.workspace.encoding import BYTE_ORDER_MARK
from vcsdd.workspace.secrets import MASK, is_secrets_file, mask_secrets

_WIDEST_CODE, _WIDEST_LINE = 200, 60
NO_TEST = "No test is linked to it."
_STUB = "a stub"
MORE_ROOM = (
    "The copy is confined: a test that writes elsewhere needs mutation.writable, and one that connects to a "
    "service needs mutation.network."
)


@dataclass
class Judge:
    """Reads the observations once every run has ended. `everyone` holds all the tests that were run."""

    everyone: Group
    # The ignored files and folders that were too large to copy.
    left_out_of_copy: list[str]

    def __post_init__(self) -> None:
        self._seen, self._code = self.everyone.seen, self.everyone.code
        self.tried = cache(self._tried)
        self._plain_lines = cache(self._lines_without_secrets)

    def mutants(self, verdicts: Iterable[TestsVerdict]) -> tuple[TriedMutant, ...]:
        """Every mutant of the change, any others that were run, and the stubs behind these verdicts."""
        survivors = (mutant for judged in verdicts for mutant in judged.survivors)
        stubs = dict.fromkeys(mutant for mutant in survivors if mutant.replacement == _STUB)
        return (*(mutant.tried for mutant in self.placed()), *stubs)

    def placed(self) -> Iterator[PlacedMutant]:
        own = self.everyone.of_change if self._seen.tests else []
        for mutant in dict.fromkeys([*own, *self._seen.responses]):
            last = f"{' ' * mutant.column}{mutant.original}".rpartition("\n")[2]
            start, end = (mutant.line, mutant.column), (mutant.last_line, len(last))
            yield PlacedMutant(self.tried(mutant), mutant.kind, mutant.path, start, end)

    def unrun(self) -> dict[str, list[int]]:
        """By file, the changed lines that have mutants and that no test runs."""
        reached = {mutant.location for mutant in self.everyone.in_change}
        lines: dict[str, set[int]] = defaultdict(set)
        for mutant in self.everyone.of_change if self._seen.tests and not self._seen.failing else ():
            if mutant.location not in reached:
                lines[mutant.path].add(mutant.line)
        return {path: sorted(own) for path, own in sorted(lines.items())}

    def verdict_on(self, group: Group, if_empty: str) -> TestsVerdict:
        """The verdict with its reason, which is `if_empty` for a group that has no tests."""
        tests = tuple(sorted(group.tests))
        if not tests:
            return TestsVerdict("unmeasured", if_empty)
        if group.tests.isdisjoint(self._seen.tests):
            return TestsVerdict(
                "unmeasured", self._why_none_passes(), tests, details=self._seen.baseline.problem
            )
        verdict, survivors = group.verdict(), tuple(map(self.tried, group.survivors))
        is_red = verdict == "unmeasured" and group.fails_on_old_code
        if verdict == "caught":
            reason = self._what_was_caught(group, len(survivors))
        elif is_red:
            reason = f"The tests fail on the code as it was, but caught no mutant. {len(survivors)} survived."
        elif verdict == "unmeasured":
            reason = self._why_unmeasured(group)
        elif len(survivors) >= SURVIVORS_FOR_HOLLOW:
            reason = f"The tests caught no mutant, and {len(survivors)} survived."
        elif stubs := group.accepted_stubs:
            survivors = tuple(TriedMutant(stub.location, stub.function, _STUB, "survived") for stub in stubs)
            reason = "The tests pass though the code is only a stub."
        else:
            reason = f"The tests never call {some([place.function for place in group.uncalled])}."
        return TestsVerdict(verdict, reason, tests, survivors, fails_on_old_code=is_red)

    def _tried(self, mutant: Mutant) -> TriedMutant:
        outcome = self._seen.outcome(mutant, self.everyone.tests)
        closest = self._seen.closest_test(mutant) if outcome == "survived" else ""
        lines = _lines(mutant.unmutated_text)[mutant.line - 1 : mutant.last_line]
        # A secret may be known for one only by the code around it.
        if not self._plain_lines(mutant.path, mutant.unmutated_text).issuperset(lines):
            return TriedMutant(mutant.location, MASK, MASK, outcome, test=closest)
        code = one_line(mutant.original, _WIDEST_CODE), one_line(mutant.replacement, _WIDEST_CODE)
        return TriedMutant(mutant.location, *code, outcome, *_rest_of_line(mutant, lines[0]), closest)

    def _lines_without_secrets(self, path: str, text: str) -> set[str]:
        return set() if is_secrets_file(path) else set(_lines(mask_secrets(text, self._code.config.secrets)))

    def _what_was_caught(self, group: Group, survived: int) -> str:
        if caught := sum(self._seen.outcome(mutant, group.tests) == "caught" for mutant in group.in_change):
            return f"The tests caught {count(caught, 'mutant')}, and {survived} survived."
        return "The tests caught no mutant of the change, but one in the other code that they run."

    def _why_none_passes(self) -> str:
        problem = "None of the tests passes in a copy of the project."
        if self.left_out_of_copy:
            problem += f" The copy lacks what was too large: {some(self.left_out_of_copy)}."
        return f"{problem} {MORE_ROOM}"

    def _why_unmeasured(self, group: Group) -> str:
        if failing := sorted(group.tests & self._seen.failing):
            problem = f"{some(failing)} did not pass on the code as it is, and might have caught a mutant."
            return f"{problem} {MORE_ROOM}"
        if first := group.tests_spared_code or (
            not group.of_change and next(iter(self._code.left_out), None)
        ):
            return f"{first.function or 'The code'} at {first.location} is not mutated, as {first.reason}."
        if unloaded := sorted(self._seen.unloaded):
            return (
                f"The tests pass even when {some(unloaded)} is broken, so they do not load it. "
                "They may use a build, an installed copy or a running server."
            )
        outcomes = Counter(self._seen.outcome(mutant, group.tests) for mutant in self._seen.responses)
        if outcomes.keys() - {"not_run"}:
            return (
                f"{count(outcomes['crashed'] + outcomes['timeout'], 'mutant')} crashed or timed out, "
                f"and {outcomes['survived']} survived, which is too few for a verdict."
            )
        return (
            "The tests were not seen to reach the mutated code."
            if group.of_change
            else "The code has nothing to mutate."
        )


@lru_cache(maxsize=16)
def _lines(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text.removeprefix(BYTE_ORDER_MARK))


def _rest_of_line(mutant: Mutant, line: str) -> tuple[str, str]:
    if mutant.last_line > mutant.line or len(line.strip()) > _WIDEST_LINE:
        return "", ""
    return line[: mutant.column].lstrip(), line[mutant.column + len(mutant.original) :].rstrip()
