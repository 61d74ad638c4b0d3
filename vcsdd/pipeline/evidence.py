"""The records of what has been seen: runs of tests and checks, and one row for each test that matters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from vcsdd.pipeline.findings import Finding
from vcsdd.pipeline.mutation import MutantOutcome, TriedMutant
from vcsdd.pipeline.snapshot import Snapshot

LIKENESS_DIGITS = 12
# From the weakest to the strongest.
EvidenceLevel = Literal["none", "hollow", "passes", "red", "mutants"]


@dataclass(frozen=True, slots=True)
class Result:
    """One case that a runner reported. `id` is unique in its run and stable between runs."""

    id: str
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    file: str | None = None
    message: str = ""
    details: str = ""
    # Not a test, but a file or package that could not be imported or built.
    is_load_error: bool = False
    # An attempt failed, and then a later one passed.
    is_flaky: bool = False
    # The id under which older records know it, where that was another.
    former_id: str = ""
    # Once it is on record, the listed check that ran it.
    check: str = ""


@dataclass(frozen=True, slots=True)
class CheckOutcome:
    """How a check ended. `digest` is that of what it asked."""

    id: str
    passed: bool
    required: bool = True
    digest: str = ""


@dataclass(slots=True)
class Run:
    """What one command saw. It speaks only for the `content` that gave it, and for these requirements."""

    at: str
    content: Snapshot
    # The digest of each requirement, by its id.
    requirements: dict[str, str] = field(default_factory=dict)
    checks: list[CheckOutcome] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    # The code was yet to be written, so what passed may predate the requirements.
    is_early: bool = False


@dataclass(frozen=True, slots=True)
class Likeness:
    """Two digests of a test or check: of all of it, and of its body, which a new name leaves alone."""

    whole: str
    body: str


@dataclass(frozen=True, slots=True)
class MutantEvidence:
    """What mutants showed of a test with this `digest`, and the digests of the code that they changed."""

    level: Literal["mutants", "hollow", "passes"]
    digest: str
    code: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class TestRecord:
    """All that a feature knows of one test. Its key is the written id, or else the id of its one case."""

    # The feature added it, or edited it so that it failed.
    is_new: bool = False
    # The ids of its cases that the feature took to green.
    cases: list[str] = field(default_factory=list)
    # It was found hollow, so it is not frozen until it has been rewritten.
    is_rewritable: bool = False
    # The reason with which `--dropped-tests` excused its loss. It may be another feature's test.
    dropped: str = ""
    # Its digest when it failed against the code as it was before.
    red: str = ""
    mutants: MutantEvidence | None = None
    # How it was written when the feature last rested on it, and the requirements that did.
    likeness: Likeness | None = None
    requirements: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class TestedWording:
    """The text of a requirement that its tests and checks were written for, and how they then stood."""

    words: str
    # Of that text, and of the later ones that say the same or were confirmed.
    digests: list[str]
    verifiers: dict[str, Likeness] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Survivor:
    """Wrong code that tests accept, and the hollow tests among those."""

    mutant: TriedMutant
    hollow: tuple[str, ...] = ()


@dataclass(slots=True)
class Measurement:
    """The last run of mutants as a whole. `inputs` is a digest of all that could change its result."""

    inputs: str
    # The digest, without layout, of each file that was mutated.
    code: dict[str, str] = field(default_factory=dict)
    tally: dict[MutantOutcome, int] = field(default_factory=dict)
    survivors: list[Survivor] = field(default_factory=list)
    # Why the change, under "", or a requirement was left unmeasured.
    unmeasured: dict[str, str] = field(default_factory=dict)
    # By the requirement's id, the few functions that are most particular to its tests.
    functions: dict[str, list[str]] = field(default_factory=dict)
    # By the requirement's id, how many mutants its tests accept.
    survived: dict[str, int] = field(default_factory=dict)
    # A feature also tracks these among its findings, where they can be answered.
    doubts: list[Finding] = field(default_factory=list)


@dataclass(slots=True)
class EvidenceRecords:
    """A feature's ledger holds what its gates saw. What `verify` and `feedback` see stays on this machine."""

    runs: list[Run] = field(default_factory=list)
    tests: dict[str, TestRecord] = field(default_factory=dict)
    wordings: dict[str, TestedWording] = field(default_factory=dict)
    # The files when no requirement was last waiting for a test. Any test among them is an old one.
    worded_at: Snapshot | None = None
    measurement: Measurement | None = None

    def record(self, test: str) -> TestRecord:
        """A test's row, which is added if it has none."""
        return self.tests.setdefault(test, TestRecord())

    @property
    def new_tests(self) -> list[str]:
        return [test for test, record in self.tests.items() if record.is_new]

    @property
    def own_cases(self) -> list[str]:
        return [case for record in self.tests.values() for case in record.cases]

    @property
    def rewritable_tests(self) -> list[str]:
        return [test for test, record in self.tests.items() if record.is_rewritable]

    @property
    def relied_on(self) -> dict[str, Likeness]:
        """The tests on which the feature rests, as they were written then."""
        return {test: record.likeness for test, record in self.tests.items() if record.likeness}


def successor_of(test: str, then: Likeness, now: Mapping[str, Likeness]) -> str | None:
    """The id that a test has now: its own, or that of the same test in another file or under a new name."""
    if test in now:
        return test
    moved = (other for other, likeness in now.items() if likeness.whole == then.whole)
    renamed = (other for other, likeness in now.items() if likeness.body == then.body)
    return next(moved, None) or next(renamed, None)


def is_any_added_or_edited(then: Mapping[str, Likeness], now: Mapping[str, Likeness]) -> bool:
    """Whether `now` holds something new. To move, rename, copy or remove a test adds nothing."""
    bodies = {likeness.body for likeness in then.values()}
    return any(
        likeness != then[name] if name in then else likeness.body not in bodies
        for name, likeness in now.items()
    )
