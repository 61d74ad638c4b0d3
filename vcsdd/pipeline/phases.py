"""Phases, modes and the kinds of review that guard them."""

from enum import StrEnum


class Phase(StrEnum):
    """In pipeline order. Compare with `before`: as strings, they sort wrongly."""

    INIT = "init"
    SPEC = "1a"
    ARCHITECTURE = "1b"
    SPEC_REVIEW = "1c"
    RED = "2a"
    GREEN = "2b"
    REFACTOR = "2c"
    REVIEW = "3"
    FEEDBACK = "4"
    HARDENING = "5"
    CONVERGENCE = "6"
    COMPLETE = "complete"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def titled(self) -> str:
        """Such as "2a (failing tests)"."""
        return self.value if self is Phase.COMPLETE else f"{self} ({self.label})"

    def before(self, other: "Phase") -> bool:
        return _RANKS[self] < _RANKS[other]


_RANKS = {phase: rank for rank, phase in enumerate(Phase)}
_LABELS = {
    Phase.INIT: "not started",
    Phase.SPEC: "behavioural spec",
    Phase.ARCHITECTURE: "verification architecture",
    Phase.SPEC_REVIEW: "spec review",
    Phase.RED: "failing tests",
    Phase.GREEN: "implementation",
    Phase.REFACTOR: "refactoring",
    Phase.REVIEW: "adversarial review",
    Phase.FEEDBACK: "feedback routing",
    Phase.HARDENING: "hardening",
    Phase.CONVERGENCE: "convergence",
    Phase.COMPLETE: "complete",
}


def earliest(*phases: Phase) -> Phase:
    """Pick the phase that comes first in the pipeline."""
    return min(phases, key=_RANKS.__getitem__)


class Mode(StrEnum):
    LEAN = "lean"
    STRICT = "strict"


class ReviewKind(StrEnum):
    SPEC = "spec"
    CONTRACT = "contract"
    IMPLEMENTATION = "implementation"
    CONVERGENCE = "convergence"

    @property
    def gate(self) -> Phase:
        """The phase that this review lets a feature leave."""
        return _GATES[self]


_GATES = {
    ReviewKind.SPEC: Phase.SPEC_REVIEW,
    ReviewKind.CONTRACT: Phase.REFACTOR,
    ReviewKind.IMPLEMENTATION: Phase.REVIEW,
    ReviewKind.CONVERGENCE: Phase.CONVERGENCE,
}
