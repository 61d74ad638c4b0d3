"""Which phase can fix a finding, and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from vcsdd.pipeline.findings import Finding, Severity
from vcsdd.pipeline.phases import Phase, ReviewKind, earliest

ROUTABLE = (Phase.SPEC, Phase.ARCHITECTURE, Phase.RED, Phase.GREEN, Phase.REFACTOR, Phase.HARDENING)

# Each category's phase and dimension.
CATEGORIES = {
    "spec_ambiguity": (Phase.SPEC, "spec_fidelity"),
    "spec_gap": (Phase.SPEC, "spec_fidelity"),
    "requirement_mismatch": (Phase.GREEN, "spec_fidelity"),
    "missing_edge_case": (Phase.RED, "edge_case_coverage"),
    "test_coverage": (Phase.RED, "edge_case_coverage"),
    "test_quality": (Phase.RED, "edge_case_coverage"),
    "implementation_bug": (Phase.GREEN, "implementation_correctness"),
    "error_handling": (Phase.GREEN, "implementation_correctness"),
    "security_surface": (Phase.GREEN, "implementation_correctness"),
    "code_structure": (Phase.REFACTOR, "structural_integrity"),
    "naming": (Phase.REFACTOR, "structural_integrity"),
    "duplication": (Phase.REFACTOR, "structural_integrity"),
    "proof_gap": (Phase.HARDENING, "verification_readiness"),
    "invariant_violation": (Phase.HARDENING, "verification_readiness"),
    "purity_boundary": (Phase.ARCHITECTURE, "verification_readiness"),
    "verification_tool_mismatch": (Phase.ARCHITECTURE, "verification_readiness"),
}
DIMENSIONS = {
    "spec_fidelity": Phase.GREEN,
    "edge_case_coverage": Phase.RED,
    "implementation_correctness": Phase.GREEN,
    "structural_integrity": Phase.REFACTOR,
    "verification_readiness": Phase.HARDENING,
}


class Route(NamedTuple):
    """`phase` is None for a contract review's findings, which leave the feature where it is."""

    phase: Phase | None
    why: str


@dataclass(frozen=True)
class Router:
    """`custom` adds to the routing table, or overrides it. `in_spec` tells whether a path is a spec file."""

    custom: Mapping[str, Phase] = field(default_factory=dict)
    in_spec: Callable[[str], bool] = lambda _: False

    def route(self, finding: Finding, kind: ReviewKind | None = None) -> Route:
        """`kind` is the review that raised the finding, if one did."""
        if kind is ReviewKind.CONTRACT:
            return Route(None, "a failed contract review leaves the phase where it is")
        phase, why = self._stated(finding) or self._inferred(finding)
        if kind is ReviewKind.SPEC and Phase.ARCHITECTURE.before(phase):
            phase = Phase.ARCHITECTURE if _is_about_verification(finding, phase) else Phase.SPEC
            why = f"{why}; in a spec review that means {phase}"
        return Route(phase, why)

    def knows(self, category: str) -> bool:
        return category in self.custom or category in CATEGORIES

    def _from_table(self, finding: Finding) -> Phase | None:
        if finding.category and finding.category in self.custom:
            return self.custom[finding.category]
        if finding.category == "missing_edge_case" and finding.severity is Severity.CRITICAL:
            return Phase.SPEC
        return CATEGORIES[finding.category][0] if finding.category in CATEGORIES else None

    def _stated(self, finding: Finding) -> tuple[Phase, str] | None:
        table = self._from_table(finding)
        declared = Phase.SPEC if finding.declared_route is Phase.SPEC_REVIEW else finding.declared_route
        if declared not in ROUTABLE:
            return (table, f"{finding.category} goes to {table}") if table else None
        assert declared is not None
        if table is None:
            return declared, f"declares {finding.declared_route}"
        if table is declared:
            return table, f"{finding.category} goes to {table}, as it declares"
        if finding.category == "purity_boundary" and declared in (Phase.REFACTOR, Phase.HARDENING):
            return declared, f"purity_boundary declares {declared}: the architecture still stands"
        why = f"{finding.category} goes to {table} and it declares {finding.declared_route}; the earlier wins"
        return earliest(table, declared), why

    def _inferred(self, finding: Finding) -> tuple[Phase, str]:
        lack = f"unknown category {finding.category}" if finding.category else "no category"
        if finding.evidence and all(self.in_spec(evidence.path) for evidence in finding.evidence):
            return Phase.SPEC, f"inferred ({lack}): its evidence is only in the spec"
        if finding.dimension == "edge_case_coverage" and finding.severity is Severity.CRITICAL:
            return Phase.SPEC, f"inferred ({lack}): a critical edge_case_coverage finding"
        if finding.dimension in DIMENSIONS:
            return DIMENSIONS[finding.dimension], f"inferred ({lack}): its dimension is {finding.dimension}"
        return Phase.GREEN, f"inferred ({lack}): nothing points elsewhere"


def _is_about_verification(finding: Finding, phase: Phase) -> bool:
    category_dimension = CATEGORIES[finding.category][1] if finding.category in CATEGORIES else None
    return phase is Phase.HARDENING or "verification_readiness" in (finding.dimension, category_dimension)
