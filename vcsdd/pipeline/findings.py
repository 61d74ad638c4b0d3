"""The one record that every kind of feedback becomes, and the review round that holds some."""

from dataclasses import dataclass
from enum import StrEnum

from vcsdd.pipeline.phases import Phase, ReviewKind


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @property
    def rank(self) -> int:
        """0 for the most severe."""
        return _SEVERITY_RANKS[self]

    @property
    def suggestion_level(self) -> str:
        """The coarser scale of suggestions: critical, major or minor."""
        return ("critical", "major", "major", "minor")[self.rank]


_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
SEVERITY_WORDS = {
    **{severity.value: severity for severity in Severity},
    **dict.fromkeys(("blocker", "blocking"), Severity.CRITICAL),
    "major": Severity.HIGH,
    **dict.fromkeys(("minor", "nit", "trivial", "advisory"), Severity.LOW),
}


class Verdict(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    UNKNOWN = "UNKNOWN"


class Status(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    WONT_FIX = "wont-fix"
    DUPLICATE = "duplicate"
    SUPERSEDED = "superseded"

    @property
    def is_waived(self) -> bool:
        """Whether the finding was closed without a fix."""
        return self in (Status.WONT_FIX, Status.DUPLICATE)


class Source(StrEnum):
    REVIEW = "review"
    CHECK = "check"
    DOUBT = "doubt"
    PLAN = "plan"
    STAKEHOLDER = "stakeholder"
    VOICE = "voice"


@dataclass
class SpecAmendment:
    """A proposed change to one requirement. `action` is add, modify or remove.

    `base` is the digest of the requirement's text when the change was proposed. When it is set and the
    requirement has changed since, the amendment is skipped.
    """

    target_file: str
    section: str
    action: str
    content: str = ""
    base: str | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """A place that a finding points to, as its author wrote it. The path may not exist here."""

    path: str
    start_line: int | None = None
    end_line: int | None = None
    snippet: str = ""

    @property
    def location(self) -> str:
        return f"{self.path}:{self.start_line}" if self.start_line else self.path


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    description: str
    severity: Severity = Severity.MEDIUM
    category: str | None = None
    dimension: str | None = None
    declared_route: Phase | None = None
    evidence: tuple[Evidence, ...] = ()
    advice: str = ""
    requirements: tuple[str, ...] = ()
    amendment: SpecAmendment | None = None
    # What the finding's own file says, when it says anything.
    status: Status | None = None
    # The file that holds it, relative to the project, and whether that is a JSON file of its own.
    file: str = ""
    own_json_file: bool = False
    # What the reader had to infer, such as "no severity given; taken as medium".
    notes: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.status in (None, Status.OPEN)

    @property
    def summary(self) -> str:
        """Its id, its first place and its words."""
        return (
            f"{' at '.join([self.id, *(place.location for place in self.evidence[:1])])}: {self.description}"
        )


@dataclass(frozen=True, slots=True)
class Round:
    """One judged review, as read from disk.

    `review` is the verdict's folder relative to the project, plus "#iter-N" for `*-iter-N` files. `digest`
    covers the verdict and the findings, but not their resolutions, so it changes when a round is overwritten.
    """

    review: str
    kind: ReviewKind
    verdict: Verdict
    digest: str
    findings: tuple[Finding, ...] = ()
    summary: str = ""
    sprint: int | None = None
    iteration: int | None = None
    evaluated_criteria: tuple[str, ...] = ()
    contract_digest: str | None = None
    notes: tuple[str, ...] = ()
