"""What vcsdd itself knows of a feature. It is saved beside `state.json`, whose schema is closed."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from vcsdd.pipeline.evidence import EvidenceRecords
from vcsdd.pipeline.findings import Finding, Source, Status, Verdict
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.snapshot import Snapshot, TestFile

FORMAT: Final = 3


def _by_file(ids: list[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for case_id in ids:
        file, joint, name = case_id.partition("::")
        grouped.setdefault(file + joint, []).append(name)
    return grouped


def _as_ids(stored: Any) -> Any:
    if not isinstance(stored, dict) or not all(isinstance(names, list) for names in stored.values()):
        return stored
    return [f"{file}{name}" for file, names in stored.items() for name in names]


# A suite may have thousands of cases, so they are stored by file.
CaseIds = Annotated[
    list[str],
    BeforeValidator(_as_ids, json_schema_input_type=dict[str, list[str]]),
    PlainSerializer(_by_file),
]


@dataclass(slots=True)
class Decision:
    """What a person decided."""

    reason: str
    by: str
    at: str


@dataclass(slots=True)
class Waiver:
    """A person's leave for a requirement to go unproved, for as long as it says these `words`."""

    decision: Decision
    words: str


@dataclass(slots=True)
class JudgedRound:
    """One judged round. A verdict that is overwritten in place is a new one, with a new digest."""

    review: str
    kind: ReviewKind
    verdict: Verdict
    digest: str
    at: str
    severities: dict[str, int] = field(default_factory=dict)
    # Failed rounds in a row at this gate, this one included, and the limit at the time.
    streak: int = 0
    limit: int = 0
    # Over and done with before vcsdd kept records.
    historic: bool = False
    written_by_vcsdd: bool = False
    # What a PASS was given for. Dropped once a later round at the gate makes it moot.
    content: Snapshot | None = None
    # A PASS from before a route back.
    void: bool = False
    # A PASS with which the feature was completed. From then on only a change of content ends it.
    is_final: bool = False
    evaluated_criteria: list[str] = field(default_factory=list)
    sign_off: Decision | None = None
    held: bool = False
    escalation: str | None = None
    approval: Decision | None = None

    @property
    def finding_count(self) -> int:
        return sum(self.severities.values())


@dataclass(slots=True)
class TrackedFinding:
    """A finding on this feature. `origin` is its review, or whatever else raised it."""

    source: Source
    origin: str
    finding: Finding
    route: Phase | None
    why: str
    # The digest of its round: ids recur, even in one folder.
    edition: str = ""
    status: Status = Status.OPEN
    routed: bool = False
    bead: str | None = None
    note: str = ""
    # It asked for better tests, and a sprint has since been through its red and green gates.
    is_answered: bool = False

    @property
    def key(self) -> str:
        return finding_key(self.origin, self.finding.id, self.edition)

    def is_due_in(self, phase: Phase) -> bool:
        """Whether that phase, or an earlier one, is to fix it."""
        return not phase.before(self.route or phase)

    @property
    def is_from_a_run(self) -> bool:
        """Whether vcsdd raised it itself, and so closes it once its cause is gone."""
        return self.source in (Source.CHECK, Source.DOUBT)

    def is_pending(self, phase: Phase) -> bool:
        if not self.routed:
            return True
        # A check that still fails once the code is written sends the feature back again.
        is_overdue = self.route is not None and self.route.before(phase) and Phase.GREEN.before(phase)
        return self.source is Source.CHECK and is_overdue


def finding_key(origin: str, finding_id: str, edition: str = "") -> str:
    """Build the key that tells a finding from others of the same id."""
    return f"{origin}@{edition[:8]}:{finding_id}" if edition else f"{origin}:{finding_id}"


@dataclass(slots=True)
class Move:
    source: Phase
    target: Phase
    at: str
    sprint: int = 0
    reason: str = ""
    # What opened the gate: a round's digest, or an evidence log's.
    proof: str = ""
    # For a move out of `complete`, the commit whose code the feature had stood on.
    commit: str = ""
    # The reasons that were given for what the red gate would have refused, by their flags.
    excuses: dict[str, str] = field(default_factory=dict)
    # The settings that the gate ran under, where they were not the defaults, and the names of those among
    # them that the project had not committed.
    settings: dict[str, bool | float | list[str]] = field(default_factory=dict)
    overridden: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Adoption:
    """vcsdd's records of the feature begin at `phase`: it was under way, or `init` started it there."""

    phase: Phase
    at: str
    # What is taken as approved: the spec and, once a completed feature is reopened, the code as it then was.
    content: Snapshot
    # The gates before this phase are taken on trust. A route back lowers it.
    trusted_to: Phase
    # For `init --existing`, the digest of each requirement as it was shipped, by id.
    shipped: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Hold:
    """A pause that no review round caused, such as a loop that made no progress."""

    reason: str
    escalation: str
    at: str
    approval: Decision | None = None


@dataclass(slots=True)
class Expectations:
    """What the last accepted run of the whole suite requires of the next one. The lists hold cases' ids."""

    stage: Literal["baseline", "red", "green"]
    command: str
    # The test files as they are frozen, and the digest of all the code.
    content: Snapshot
    passing: CaseIds = field(default_factory=list)
    # Cases that must pass by green.
    owed: list[str] = field(default_factory=list)
    # The files and packages that could not load yet, and the written tests that this hid.
    unloaded: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    # Failing before this feature began, and so not its business.
    tolerated: list[str] = field(default_factory=list)
    # What else the tests rest on, frozen likewise. It is None where that was not recorded.
    support: dict[str, TestFile] | None = None


@dataclass(slots=True)
class Proof:
    """A proof obligation that vcsdd runs. `proved_for` is the digest of the source when it last passed."""

    command: str
    required: bool = True
    proved_for: str | None = None


@dataclass(slots=True)
class SeenReport:
    """A hardening report as a gate last saw it: the digest of its text, and those of the code then."""

    text: str
    # Of the source's bytes, and of what the feature changed in it without layout. One match is enough.
    code: list[str] = field(default_factory=list)


class Ledger(BaseModel):
    """vcsdd's own record of one feature: `.vcsdd/features/<name>/vcsdd.json`."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    format: Literal[3]
    phase: Phase
    mode: Mode
    spec_dir: str | None = None
    # The name of the one file in it that defines the requirements, if `init` was given a file.
    spec_file: str | None = None
    abandoned: Decision | None = None
    # The option of `init` that let it start past the spec review. `adoption` says where it started.
    begun_with: Literal["existing", "fix"] | None = None
    # Some digests are still those of an earlier format, since no text that gives them has been found.
    has_unconverted: bool = False
    adoption: Adoption | None = None
    # Digests of the parts of state.json that only vcsdd may change.
    seals: dict[str, str] = Field(default={})
    # Only the first fault is reported, and listing all of them could take more memory than there is.
    moves: list[Move] = Field(default=[], fail_fast=True)
    rounds: list[JudgedRound] = Field(default=[], fail_fast=True)
    findings: list[TrackedFinding] = Field(default=[], fail_fast=True)
    holds: list[Hold] = Field(default=[], fail_fast=True)
    # The tests as they stood before this sprint's new ones, and what the latest gate accepted.
    baseline: Expectations | None = None
    expectations: Expectations | None = None
    # The project when the feature first entered 2a, and the spec when it was last reviewed.
    base: Snapshot | None = None
    reviewed_spec: Snapshot | None = None
    evidence: EvidenceRecords = Field(default_factory=EvidenceRecords)
    # By the requirement's id.
    waivers: dict[str, Waiver] = Field(default={})
    proofs: dict[str, Proof] = Field(default={})
    # By path from the feature's `verification` folder.
    reports: dict[str, SeenReport] = Field(default={})

    @property
    def is_adopted(self) -> bool:
        """Whether work on it was done before vcsdd kept its records."""
        return self.adoption is not None and self.begun_with != "fix"

    @property
    def is_from_plugin(self) -> bool:
        """Whether the VCSDD plugin began it."""
        return self.adoption is not None and self.begun_with is None

    @property
    def open_findings(self) -> list[TrackedFinding]:
        return [tracked for tracked in self.findings if tracked.status is Status.OPEN]

    @property
    def doubts(self) -> list[TrackedFinding]:
        """The doubts of the code as it is, whether or not they have been answered."""
        raised = (tracked for tracked in self.findings if tracked.source is Source.DOUBT)
        return [tracked for tracked in raised if tracked.status is not Status.SUPERSEDED]

    @property
    def open_doubts(self) -> list[TrackedFinding]:
        return [tracked for tracked in self.doubts if tracked.status is Status.OPEN]

    @property
    def pause(self) -> JudgedRound | Hold | None:
        """What waits for a person's approval."""
        waiting: list[JudgedRound | Hold] = [*(judged for judged in self.rounds if judged.held), *self.holds]
        return next((judged for judged in waiting if judged.approval is None), None)

    def pending(self, phase: Phase) -> list[TrackedFinding]:
        """The open findings that feedback has yet to route from `phase`."""
        return [tracked for tracked in self.open_findings if tracked.is_pending(phase)]

    @property
    def excuses(self) -> dict[str, str]:
        """Those with which the latest sprint left 2a."""
        return next((move.excuses for move in reversed(self.moves) if move.source is Phase.RED), {})

    @property
    def snapshots(self) -> list[Snapshot]:
        """Those that hold digests of files."""
        holders = (*self.rounds, self.adoption, self.baseline, self.expectations)
        return [holder.content for holder in holders if holder and holder.content]

    def rounds_of(self, kind: ReviewKind) -> list[JudgedRound]:
        return [judged for judged in self.rounds if judged.kind is kind]

    def latest(self, kind: ReviewKind) -> JudgedRound | None:
        return next((judged for judged in reversed(self.rounds) if judged.kind is kind), None)

    def trusts(self, phase: Phase) -> bool:
        """Whether the gate into `phase` was passed before adoption, and has not been reopened since."""
        return self.adoption is not None and not self.adoption.trusted_to.before(phase)

    def record(self, move: Move) -> None:
        self.moves.append(move)
        goes_back = move.target.before(move.source)
        # A phase that was set by hand is not earned by moving on from it.
        if move.source is self.phase or (
            move.target.before(self.phase) and move.target is not Phase.FEEDBACK
        ):
            self.phase = move.target
        if goes_back and move.target is not Phase.FEEDBACK:
            self._reopen_gates_from(move.target)
        elif move.source is Phase.FEEDBACK:
            self._reopen_gates_from(Phase.CONVERGENCE)

    def _reopen_gates_from(self, phase: Phase) -> None:
        for judged in self.rounds:
            # A contract outlives a return to the tests or the code: it is bound to its own text.
            gate = Phase.SPEC_REVIEW if judged.kind is ReviewKind.CONTRACT else judged.kind.gate
            stands = judged.is_final and phase is not Phase.REVIEW
            if judged.verdict is Verdict.PASS and not gate.before(phase) and not stands:
                judged.void, judged.content = True, None
        if self.adoption and phase.before(self.adoption.trusted_to):
            self.adoption.trusted_to = phase
