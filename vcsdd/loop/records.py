"""What the loop is asked, and what it did."""

from dataclasses import dataclass, field
from enum import StrEnum

from vcsdd.pipeline.errors import EXIT_PAUSED
from vcsdd.pipeline.phases import Phase
from vcsdd.referee.gaps import NextStep


class Ending(StrEnum):
    CLEAN = "clean"
    LIMIT = "limit"
    NO_CHANGE = "no_change"
    REPEATED = "repeated"
    TIMEOUT = "timeout"
    TAMPERED = "tampered"
    # A review reached its own limit, or the feature was paused already.
    PAUSED = "paused"
    WAITING = "waiting"


@dataclass(frozen=True)
class LoopOptions:
    agent: str
    agent_format: str = "generic"
    # None allows three rounds in each phase, or the limit of gate 3 if that is higher.
    max_rounds: int | None = None
    timeout: float = 1800
    apply: bool = False
    analyzer: str = "auto"
    review: bool = True
    # Also give the agent each phase's own work, until the feature is complete.
    build: bool = False


@dataclass(frozen=True)
class LoopRound:
    """`failures` are what the agent was given. `exit_code` is None when it was stopped."""

    phase: Phase | None
    failures: tuple[str, ...]
    exit_code: int | None
    seconds: float
    changed: list[str]
    output: str


@dataclass(frozen=True)
class LoopRun:
    feature: str
    ending: Ending
    message: str
    phase: Phase | None
    rounds: list[LoopRound]
    open_findings: int
    escalation: str | None = None
    offences: list[str] = field(default_factory=list)
    next_step: NextStep | None = None

    @property
    def exit_code(self) -> int:
        return 0 if self.ending is Ending.CLEAN else EXIT_PAUSED
