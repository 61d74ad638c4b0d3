"""What was found on each dimension, and the score and verdict that follow."""

from dataclasses import dataclass, field
from enum import StrEnum

from vcsdd.pipeline.findings import Evidence, Finding, Severity
from vcsdd.pipeline.phases import Phase


class Dimension(StrEnum):
    FEASIBILITY = "feasibility"
    COMPLETENESS = "completeness"
    RISK = "risk"
    RESOURCE = "resource"


class PlanDecision(StrEnum):
    APPROVED = "approved"
    CONDITIONAL = "conditional"
    REJECTED = "rejected"


WEIGHTS = {Dimension.FEASIBILITY: 30, Dimension.COMPLETENESS: 30, Dimension.RISK: 25, Dimension.RESOURCE: 15}
PARTIAL_NOTE = "PARTIAL: the model timed out, so this is only what the rules found."
# Each dimension's word for a score of 0, 0.5 and 1.
_RESULTS = {
    Dimension.FEASIBILITY: ("FAIL", "CONDITIONAL", "PASS"),
    Dimension.COMPLETENESS: ("HAS GAPS", "HAS GAPS", "COMPLETE"),
    Dimension.RISK: ("HIGH RISK", "CONDITIONAL", "ACCEPTABLE"),
    Dimension.RESOURCE: ("NEEDS ADJUSTMENT", "NEEDS ADJUSTMENT", "BALANCED"),
}


@dataclass(slots=True)
class PlanFault:
    """One fault and its remedy. A serious one scores its dimension 0, and any other 0.5.

    `key` stays the same while the fault does, wherever it moves in the plan, and so then does `id`.
    """

    dimension: Dimension
    key: str
    problem: str
    change: str
    place: Evidence
    is_serious: bool = False
    requirements: tuple[str, ...] = ()
    by_model: bool = False
    # The requirement is unclear, so it is the spec that must change.
    faults_spec: bool = False
    id: str = ""

    @property
    def is_veto(self) -> bool:
        """Whether it rejects the plan. A fault in resources never does."""
        return self.is_serious and self.dimension is not Dimension.RESOURCE

    @property
    def severity(self) -> Severity:
        if self.dimension is Dimension.RESOURCE:
            return Severity.MEDIUM if self.is_serious else Severity.LOW
        return Severity.CRITICAL if self.is_serious else Severity.MEDIUM

    def as_finding(self) -> Finding:
        """A plan is made before any test or code, so its faults are mended with the architecture."""
        return Finding(
            id=self.id,
            description=self.problem,
            severity=self.severity,
            category="spec_ambiguity" if self.faults_spec else f"plan_{self.dimension}",
            declared_route=None if self.faults_spec else Phase.ARCHITECTURE,
            evidence=(self.place,),
            advice=self.change,
            requirements=self.requirements,
        )


@dataclass
class Assessment:
    """One dimension. `checked` says what was looked at, and `unverified` what could not be."""

    dimension: Dimension
    points: list[PlanFault] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    # Unverified too, but a model's reading can settle these.
    needs_judgement: list[str] = field(default_factory=list)
    is_partial: bool = False
    # False where the plan has nothing for this dimension to judge, as with no team.
    has_subject: bool = True

    def add(
        self,
        key: str,
        problem: str,
        change: str,
        place: Evidence,
        *,
        is_serious: bool = False,
        requirements: tuple[str, ...] = (),
    ) -> None:
        self.points.append(PlanFault(self.dimension, key, problem, change, place, is_serious, requirements))

    @property
    def open_questions(self) -> list[str]:
        return [*self.unverified, *self.needs_judgement]

    @property
    def weight(self) -> int:
        """Its part in the score, which is none if it does not apply."""
        return WEIGHTS[self.dimension] if self.has_subject or self.points else 0

    @property
    def status(self) -> str:
        """How far the dimension could be checked."""
        if not self.weight:
            return "Not applicable"
        return "PARTIAL" if self.is_partial else "Unverified" if self.open_questions else "checked"

    @property
    def score(self) -> float:
        """0 with a serious fault, 0.5 with any other fault or doubt, and otherwise 1."""
        if any(point.is_serious for point in self.points):
            return 0
        return 0.5 if self.points or self.status in ("PARTIAL", "Unverified") else 1

    @property
    def result(self) -> str:
        """The word that the report shows for this dimension."""
        if not self.points and self.status != "checked":
            return self.status
        return _RESULTS[self.dimension][int(self.score * 2)]


@dataclass(frozen=True)
class PlanReview:
    """`model` is None when the rules alone judged."""

    assessments: tuple[Assessment, ...]
    model: str | None = None
    cost: float | None = 0.0

    @property
    def points(self) -> list[PlanFault]:
        return [point for assessment in self.assessments for point in assessment.points]

    @property
    def vetoes(self) -> list[PlanFault]:
        return [point for point in self.points if point.is_veto]

    @property
    def lesser_faults(self) -> list[PlanFault]:
        return [point for point in self.points if not point.is_veto]

    @property
    def doubts(self) -> list[str]:
        """All that could not be checked."""
        doubts = [doubt for assessment in self.assessments for doubt in assessment.open_questions]
        return doubts + ([PARTIAL_NOTE] if self.is_partial else [])

    @property
    def conditions(self) -> list[str]:
        """Everything but the vetoes that stands between the plan and a plain approval."""
        return [*(f"{fault.problem} {fault.change}" for fault in self.lesser_faults), *self.doubts]

    @property
    def is_partial(self) -> bool:
        """Whether the model timed out before it had judged."""
        return any(assessment.is_partial for assessment in self.assessments)

    @property
    def score(self) -> float:
        """Out of 100. It describes the plan; only a veto rejects it."""
        earned = sum(assessment.weight * assessment.score for assessment in self.assessments)
        return round(100 * earned / sum(assessment.weight for assessment in self.assessments), 1)

    @property
    def decision(self) -> PlanDecision:
        """Any veto rejects, and any condition makes the approval conditional."""
        if self.vetoes:
            return PlanDecision.REJECTED
        return PlanDecision.CONDITIONAL if self.conditions else PlanDecision.APPROVED
