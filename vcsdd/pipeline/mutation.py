"""What a run of mutants showed, and the rule that turns it into a verdict on some tests."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from vcsdd.pipeline.findings import Finding

MutantOutcome = Literal["caught", "crashed", "timeout", "survived", "not_run"]
MutationVerdict = Literal["caught", "hollow", "unmeasured"]

# One survivor may mean the same as the original code, so one alone condemns no test.
SURVIVORS_FOR_HOLLOW = 2
# A reviewer reads about this many, and no more.
MOST_SURVIVORS_SHOWN = 7
# The category of a doubt, and how its id begins.
FITTED_CODE, DOUBT_PREFIX = "fitted_code", "DOUBT-"
DoubtKind = Literal["expected_value", "detects_test", "loose_equality", "counts_calls"]


@dataclass(frozen=True, slots=True)
class TriedMutant:
    """One wrong version of the code, and what the tests made of it. `location` is `path:line`."""

    location: str
    original: str
    replacement: str
    outcome: MutantOutcome
    # The rest of its line, on either side, where that is short enough to show.
    before: str = ""
    after: str = ""
    # For a survivor, the test that was best placed to catch it.
    test: str = ""

    @property
    def versions(self) -> tuple[str, str]:
        """The code as it is, and as the mutant has it."""
        return f"{self.before}{self.original}{self.after}", f"{self.before}{self.replacement}{self.after}"

    @property
    def diff(self) -> str:
        """The mutant on one line, for a message."""
        return f"{self.location}  {'  ->  '.join(self.versions)}"


class PlacedMutant(NamedTuple):
    """A mutant with its exact place. A point is a line, and the number of characters before it there."""

    tried: TriedMutant
    kind: str
    path: str
    start: tuple[int, int]
    end: tuple[int, int]


@dataclass(frozen=True, slots=True)
class TestsVerdict:
    """The verdict on some tests taken together. `survivors` are the mutants that all of them accept."""

    verdict: MutationVerdict
    reason: str = ""
    tests: tuple[str, ...] = ()
    survivors: tuple[TriedMutant, ...] = ()
    # What a test said as it failed. That may hold anything, so it is shown but never stored.
    details: str = ""
    # They caught no mutant, but fail on the code as it was.
    fails_on_old_code: bool = False

    @property
    def explanation(self) -> str:
        return f"{self.reason} {self.details}".strip()


@dataclass(frozen=True, slots=True)
class Doubt:
    """A sign, seen by running, that code was fitted to these `tests`."""

    kind: DoubtKind
    finding: Finding
    tests: tuple[str, ...]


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
    # The same less the stubs, for a report that shows them in the code. No record keeps these.
    placed: tuple[PlacedMutant, ...] = ()
    # The survivors on changed lines that are most worth a look, at most one on a line.
    best_survivors: tuple[TriedMutant, ...] = ()
    # By file, the changed lines that have mutants, but that none of the tests runs.
    unrun: dict[str, list[int]] = field(default_factory=dict)
    doubts: tuple[Doubt, ...] = ()
    # The tests that caught a mutant, and those that failed on the code as it was.
    catchers: frozenset[str] = frozenset()
    red: frozenset[str] = frozenset()
    # By test, the functions and files that it ran, or whose mutants it met.
    ran: dict[str, set[str]] = field(default_factory=dict)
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
