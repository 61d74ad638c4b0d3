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
    def status(self) -> str:
        return "PARTIAL" if self.is_partial else "Unverified" if self.open_questions else "checked"

    @property
    def score(self) -> float:
        if any(point.is_serious for point in self.points):
            return 0
        return 1 if not self.points and self.status == "checked" else 0.5

    @property
    def result(self) -> str:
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
    def conditions(self) -> list[PlanFault]:
        return [point for point in self.points if not point.is_veto]

    @property
    def is_partial(self) -> bool:
        return any(assessment.is_partial for assessment in self.assessments)

    @property
    def score(self) -> float:
        """Out of 100. It describes the plan; only a veto rejects it."""
        return sum(WEIGHTS[assessment.dimension] * assessment.score for assessment in self.assessments)

    @property
    def decision(self) -> PlanDecision:
        if self.vetoes:
            return PlanDecision.REJECTED
        is_clean = all(assessment.score == 1 for assessment in self.assessments)
        return PlanDecision.APPROVED if is_clean else PlanDecision.CONDITIONAL
