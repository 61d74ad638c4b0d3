"""The documented form of each file that agents write. `schemas/` is generated from these models.

They accept whatever the VCSDD plugin's schemas accept. Commands read far more than this; only
`vcsdd validate` holds a file to it.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from vcsdd.pipeline.findings import Severity
from vcsdd.pipeline.phases import Mode, Phase
from vcsdd.pipeline.routing import CATEGORIES, DIMENSIONS, ROUTABLE

# A key that may be left out, but is never null.
_Absent = SkipJsonSchema[None]
_UNIQUE: dict[str, Any] = {"uniqueItems": True}


def _numbered(prefix: str) -> Any:
    return Field(pattern=rf"^{prefix}-\d{{3,}}$", examples=[f"{prefix}-001"])


_FindingId = Annotated[str, _numbered("FIND")]
_BeadId = Annotated[str, _numbered("BEAD")]
_CriterionId = Annotated[str, _numbered("CRIT")]
_Dimension = Annotated[str, Field(json_schema_extra={"enum": [*DIMENSIONS]})]
_Text = Annotated[str, Field(min_length=1)]
_Sentence = Annotated[str, Field(min_length=10)]
_Count = Annotated[int, Field(ge=0)]
_Ordinal = Annotated[int, Field(ge=1)]
_Ruling = Literal["PASS", "FAIL"]
_GateRuling = Literal["PASS", "FAIL", "SKIP"]
_Language = Literal["rust", "python", "typescript", "go", "cpp"] | None


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, defer_build=True)


class Place(_Form):
    file_path: _Text = Field(description="From the project's folder.")
    line_range: str = Field(pattern=r"^\d+-\d+$", examples=["12-20"])
    snippet: str = ""
    test_name: str = ""


class Resolution(_Form):
    status: Literal["open", "fixed", "wont-fix", "duplicate"]
    fixed_in_sprint: _Ordinal | _Absent = None
    fixed_in_phase: str = ""
    notes: str = ""


class Amendment(_Form):
    target_file: _Text = Field(alias="target_file", description="From the spec's folder.")
    section: str = Field(description="The requirement's id.")
    action: Literal["add", "modify", "remove"]
    content: str = ""


class FindingFile(_Form):
    """One finding of a review round: `findings/FIND-NNN.json`, beside the round's verdict."""

    finding_id: _FindingId
    dimension: _Dimension
    category: str = Field(
        description="It decides the route. `routing` in config.yaml adds categories.",
        json_schema_extra={"enum": [*CATEGORIES]},
    )
    severity: Severity
    description: str = Field(min_length=20)
    evidence: Place
    route_to_phase: str | _Absent = Field(
        default=None,
        description="The earlier of this and the category's phase is taken.",
        json_schema_extra={"enum": [phase.value for phase in ROUTABLE]},
    )
    recommendation: str = Field(default="", description="How to fix it.")
    requirements: list[str] = Field(default=[], description="Ids of the requirements concerned.")
    spec_amendment: Amendment | _Absent = None
    bead_id: str = ""
    resolution: Resolution | _Absent = None


class Support(_Form):
    type: Literal["file", "test-output", "coverage", "proof-result"]
    location: _Text
    description: str = ""


class DimensionVerdict(_Form):
    name: _Dimension
    verdict: _Ruling
    findings: list[_FindingId]
    evidence: list[Support] = []


class ReviewContext(_Form):
    review_type: Literal["spec", "contract", "implementation", "verification", "convergence"] | _Absent = None
    contract_path: _Text | _Absent = None
    contract_digest: Annotated[str, Field(pattern="^[a-f0-9]{64}$")] | _Absent = None


class ConvergenceSignals(_Form):
    finding_count: _Count | _Absent = None
    previous_finding_count: _Count | _Absent = None
    all_criteria_evaluated: bool | _Absent = None
    duplicate_findings: list[str] = []
    evaluated_criteria: list[_CriterionId] = Field(default=[], json_schema_extra=_UNIQUE)


class VerdictFile(_Form):
    """The judgement of one review round: `reviews/sprint-N/output/verdict.json`."""

    sprint_number: _Ordinal
    feature: str = Field(min_length=2)
    overall_verdict: _Ruling
    dimensions: list[DimensionVerdict] = Field(min_length=1, max_length=len(DIMENSIONS))
    timestamp: str
    summary: str = Field(default="", description="A FAIL with no findings is routed on this.")
    iteration: _Ordinal | _Absent = None
    review_context: ReviewContext | _Absent = None
    convergence_signals: ConvergenceSignals | _Absent = None


class Criterion(_Form):
    id: _CriterionId
    dimension: _Dimension
    description: _Sentence
    weight: float = Field(ge=0, le=1)
    pass_threshold: _Sentence
    bead_id: str = ""


class ContractFile(_Form):
    """The front matter of a sprint's contract: `contracts/sprint-N.md`."""

    sprint_number: _Ordinal
    feature: str = Field(min_length=2)
    criteria: list[Criterion] = Field(min_length=1)
    scope: str = ""
    negotiation_round: int = Field(default=0, ge=0, le=2)
    status: Literal["draft", "under-review", "approved", "rejected"] = "draft"


class Transition(_Form):
    source: Phase = Field(alias="from")
    to: Phase
    timestamp: str
    reason: str = ""
    sprint: _Ordinal | _Absent = None
    next_sprint_hint: _Ordinal | _Absent = None


class Obligation(_Form):
    id: Annotated[str, _numbered("PROP")]
    tier: int = Field(ge=0, le=3)
    required: bool
    status: Literal["pending", "in-progress", "proved", "failed", "skipped"]
    artifact: str = ""
    bead_id: str = ""


class Bead(_Form):
    bead_id: _BeadId
    type: Literal[
        "spec-requirement",
        "verification-property",
        "test-case",
        "implementation",
        "adversary-finding",
        "contract-criterion",
    ]
    artifact_path: _Text
    status: Literal[
        "active",
        "draft",
        "red",
        "green",
        "passing",
        "failing",
        "implemented",
        "proved",
        "failed",
        "open",
        "resolved",
        "superseded",
    ]
    linked_beads: list[_BeadId] = Field(json_schema_extra=_UNIQUE)
    created_at: str = ""
    created_in_phase: str = ""
    external_id: str = ""


class Traceability(_Form):
    epic_id: str = Field(pattern=r"^VCSDD-[a-z0-9-]+-\d+$", examples=["VCSDD-my-feature-1700000000000"])
    beads: list[Bead]


class Gate(_Form):
    verdict: _GateRuling
    timestamp: str
    reviewed_by: Literal["adversary", "verifier", "human"] | _Absent = None
    details: str | dict[str, Any] | list[Any] | None = None
    adversary_verdict: _GateRuling | _Absent = None
    adversary_reviewed_at: str = ""
    human_verdict: _GateRuling | _Absent = None
    human_approved: bool = False
    human_approved_at: str = ""


class StateFile(_Form):
    """Where one feature stands: `.vcsdd/features/<name>/state.json`."""

    feature_name: str = Field(pattern="^[a-z0-9][a-z0-9-]*[a-z0-9]$", max_length=64, examples=["my-feature"])
    mode: Mode
    current_phase: Phase
    phase_history: list[Transition]
    iterations: dict[str, _Count]
    proof_obligations: list[Obligation]
    traceability: Traceability
    gates: dict[str, Gate]
    sprint_count: _Count
    created_at: str
    updated_at: str
    language: _Language = None


class IndexEntry(_Form):
    status: Literal["active", "paused", "complete", "abandoned"]
    mode: Mode
    created_at: str
    updated_at: str = ""
    current_phase: str = ""
    language: _Language = None


class IndexFile(_Form):
    """The features at a glance: `.vcsdd/index.json`."""

    version: Literal[1]
    active_feature: str | None
    features: dict[str, IndexEntry]


class HistoryLine(_Form):
    """One line of `.vcsdd/history.jsonl`. Each kind of event adds keys of its own."""

    model_config = ConfigDict(extra="allow")

    timestamp: str
    event: _Text
    feature_name: str | None = None
