"""What a run of mutants showed, and the rule that turns it into a verdict on some tests."""

from dataclasses import dataclass, field
from typing import Literal

MutantOutcome = Literal["caught", "crashed", "timeout", "survived", "not_run"]
MutationVerdict = Literal["caught", "hollow", "unmeasured"]

# One survivor may mean the same as the original code, so one alone condemns no test.
SURVIVORS_FOR_HOLLOW = 2


@dataclass(frozen=True, slots=True)
class TriedMutant:
    """One wrong version of the code, and what the tests made of it. `location` is `path:line`."""

    location: str
    original: str
    replacement: str
    outcome: MutantOutcome
    undoes_change: bool = False
    # The rest of its line, on either side, where that is short enough to show.
    before: str = ""
    after: str = ""

    @property
    def versions(self) -> tuple[str, str]:
        """The code as it is, and as the mutant has it."""
        return f"{self.before}{self.original}{self.after}", f"{self.before}{self.replacement}{self.after}"

    @property
    def diff(self) -> str:
        """The mutant on one line, for a message."""
        return f"{self.location}  {'  ->  '.join(self.versions)}"


@dataclass(frozen=True, slots=True)
class TestsVerdict:
    """The verdict on some tests taken together. `survivors` are the mutants that all of them accept."""

    verdict: MutationVerdict
    reason: str = ""
    tests: tuple[str, ...] = ()
    survivors: tuple[TriedMutant, ...] = ()
    # What a test said as it failed. That may hold anything, so it is shown but never stored.
    details: str = ""

    @property
    def explanation(self) -> str:
        return f"{self.reason} {self.details}".strip()


@dataclass(frozen=True, slots=True)
class MutationResult:
    """The verdicts of one run. Tests are named as the trace names them, `path::name`."""

    feature: str
    change: TestsVerdict
    # By the requirement's id, the verdict on its own tests.
    requirements: dict[str, TestsVerdict] = field(default_factory=dict)
    # The new and edited tests that cite no requirement.
    uncited: TestsVerdict = TestsVerdict("unmeasured")
    mutants: tuple[TriedMutant, ...] = ()
    # The tests that caught a mutant.
    catchers: frozenset[str] = frozenset()
    # By test, the functions and files whose mutants it met.
    met: dict[str, set[str]] = field(default_factory=dict)
    # By the requirement's id, the few functions that are most particular to its tests, as `path::name`.
    functions: dict[str, list[str]] = field(default_factory=dict)

    @property
    def survivors(self) -> list[TriedMutant]:
        """The mutants that every test which was run against them accepts."""
        return [mutant for mutant in self.mutants if mutant.outcome == "survived"]

    @property
    def has_hollow(self) -> bool:
        """Whether the tests of the change, or of any part of it, cannot tell right from wrong."""
        verdicts = (self.change, self.uncited, *self.requirements.values())
        return any(judged.verdict == "hollow" for judged in verdicts)


def verdict_of(caught: int, survived: int) -> MutationVerdict:
    """Judge tests by how many mutants they caught and let survive. A crash or a timeout is neither."""
    if caught:
        return "caught"
    return "hollow" if survived >= SURVIVORS_FOR_HOLLOW else "unmeasured"
