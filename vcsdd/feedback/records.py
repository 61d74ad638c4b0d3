"""What an analysis is given, and what it gives back."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from vcsdd.evidence.checks.results import CheckResult
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.tried_fixes import TriedFix

if TYPE_CHECKING:
    from vcsdd.codebase.execution.record import ExecutionRecord

LocatedBy = Literal["running", "reading"]
# The category of a failure whose tests passed on a later attempt.
FLAKY = "flaky_test"
NO_TEST_WAS_RUN = "No test was run: vcsdd only read what it was given. `vcsdd verify` runs the tests."


@dataclass(frozen=True)
class AnalysisInput:
    """Everything to be explained in one analysis. `spec_dir` may not exist."""

    root: Path
    spec_dir: Path
    failed_checks: tuple[CheckResult, ...] = ()
    findings: tuple[TrackedFinding, ...] = ()
    # The keys of the findings that vcsdd itself has fully explained, on which no model is asked.
    settled: frozenset[str] = frozenset()
    # By check, the second run of its failed tests. A report from elsewhere has none.
    watched: Mapping[str, "ExecutionRecord"] = field(default_factory=dict)
    # The checks that have to be fixed in a phase in which no test may change.
    tests_locked_for: frozenset[str] = frozenset()
    # A fix has one requirement, which every failure concerns unless it says otherwise.
    is_fix: bool = False
    # The command checks, passed or failed, against which a fix is tried. With none, no fix is.
    trial_checks: tuple[CheckResult, ...] = ()


@dataclass(frozen=True)
class Suspect:
    """A function in which the fault may lie. `location` is `path:line`, and `why` gives the reasons."""

    location: str
    name: str
    why: str

    def __str__(self) -> str:
        return f"{self.name} ({self.location}): {self.why}"


@dataclass
class FailureAnalysis:
    """Why a check failed, or what a finding asks. `check_name` is the check's name or the finding's id."""

    check_name: str
    root_cause: str
    suggestion: str
    category: str = "implementation_gap"
    severity: str = "major"
    affected_tasks: list[str] = field(default_factory=list)
    spec_amendment: SpecAmendment | None = None
    requirements: list[str] = field(default_factory=list)
    locations: list[str] = field(default_factory=list)
    # What this explains: a TrackedFinding's key, or "check:<id>" for each failed check with this one cause.
    keys: list[str] = field(default_factory=list)
    # The failing output or the cited lines, to be quoted as data.
    excerpt: str = ""
    # The command that shows whether it is fixed.
    command: str = ""
    requirement_texts: dict[str, str] = field(default_factory=dict)
    # Code that a model proposes, when `include_code_snippets` is on.
    snippet: str = ""
    # Up to five functions, likeliest first.
    suspects: list[Suspect] = field(default_factory=list)
    # Whether they come from running the tests again or from reading the code. None where none were sought.
    located_by: LocatedBy | None = None
    # Why the code was read, and the tests not watched.
    located_note: str = ""
    fix: TriedFix | None = None
    # What a work order calls it, where the check's name is only its command.
    title: str = ""
    # A model holds that a test contradicts its requirement, in a phase in which no test may change.
    blames_locked_test: bool = False

    @property
    def how_located(self) -> str:
        """Where the suspects come from, as words that follow "Suspects"."""
        return "from running the tests again" if self.located_by == "running" else "from reading the code"


@dataclass
class FeedbackResult:
    """`total_cost` is in USD, and 0 when `cost_known` is false. `analyzer` is "rules" or "llm"."""

    failures: list[FailureAnalysis] = field(default_factory=list)
    summary: str = ""
    estimated_effort: str = "small"
    total_cost: float = 0.0
    analyzer: str = "rules"
    model: str | None = None
    cost_known: bool = True
    # True when this is a saved analysis, which cost nothing this time.
    reused: bool = False
    # How many more failures there are than `max_suggestions` lets through.
    omitted: int = 0
    # The fixes that pass together, for `git apply`. No secret is masked in it.
    patch: bytes = field(default=b"", repr=False)

    @property
    def amendment_count(self) -> int:
        return sum(failure.spec_amendment is not None for failure in self.failures)

    @property
    def critical_count(self) -> int:
        return sum(failure.severity == "critical" for failure in self.failures)


@dataclass(frozen=True)
class Situation:
    """Where the feature stands, for a work order. A bare spec folder has no phase."""

    target: str = ""
    phase: Phase | None = None
    # Why the agent must stop at once, such as an escalation.
    stop_reason: str = ""
    # The phase of each failure's key. Those past `phase` are for later.
    routes: dict[str, Phase | None] = field(default_factory=dict)
    # Keys of checks that are expected to fail, since the code is not written yet.
    expected: frozenset[str] = frozenset()
    # One line for each amendment that was applied, and for each task, test or approval made stale.
    amended: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    # How many more failures there are than `max_suggestions` lets through.
    omitted: int = 0
    next_command: str = ""
    # The keys of failures whose amendment weakens the spec and waits for a person.
    held: frozenset[str] = frozenset()
    # By a failure's key, the ids that it cites and the spec does not define.
    undefined_ids: dict[str, list[str]] = field(default_factory=dict)
    # What the phase still needs, when the feature is not complete.
    work_left: str = ""
    # What may be edited, where that differs from the phase's usual limits.
    bounds: str = ""
    # A report or a review was given, and vcsdd has only read it.
    has_run_no_test: bool = False

    def order_command(self, agent_format: str) -> str:
        """The command that prints the order for the feature's phase."""
        return shlex.join(["vcsdd", "status", self.target, "--agent-format", agent_format])


def check_key(check_id: str) -> str:
    """Build the key under which a failed check is tracked as a finding."""
    return f"check:{check_id}"
