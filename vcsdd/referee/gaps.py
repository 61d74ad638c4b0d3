"""What a gate misses, and what to do about it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from vcsdd.pipeline.findings import Evidence, Finding, Severity, Source
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import digest

if TYPE_CHECKING:
    from vcsdd.referee.approvals import Approval


class NextStep(NamedTuple):
    """`advice` is the work to do first. There is no `command` once the feature is complete.

    `action` says who takes the step: the loop may advance or review by itself, and only a person approves.
    """

    advice: str
    command: str | None
    action: Literal["advance", "review", "approve"] | None = None

    @property
    def is_for_a_person(self) -> bool:
        return self.action == "approve"


@dataclass(frozen=True)
class Gap:
    """Something that a gate misses. `code` is stable, for programs."""

    code: str
    problem: str
    fix: str
    # What must be edited to close it, where the phase's usual limits might forbid that.
    needs: Literal["tests", "code"] | None = None
    # The phase whose ordinary work it is. In that phase it is no fault.
    work_of: Phase | None = None
    # How to close it, where that takes a command other than `advance`.
    step: NextStep | None = None
    # The review that it is about, or the hollow tests.
    approval: "Approval | None" = None
    hollow_tests: tuple[str, ...] = ()
    # One that does not block is only a warning.
    blocks: bool = True
    # What it is about, in words that stay the same while it does. The merge gate makes its id from them.
    subject: str = ""
    place: Evidence | None = None
    requirement: str | None = None

    @property
    def id(self) -> str:
        return f"{self.code}-{digest(self.subject or self.problem)[:6]}"

    def as_finding(self, route: Phase | None = None) -> TrackedFinding:
        """No ledger keeps such a finding. It ends when its cause does."""
        severity = Severity.HIGH if self.blocks else Severity.LOW
        finding = Finding(
            self.id,
            self.problem,
            severity,
            self.code,
            evidence=(self.place,) if self.place else (),
            advice=self.fix,
            requirements=(self.requirement,) if self.requirement else (),
        )
        return TrackedFinding(
            Source.CHECK, Source.CHECK.value, finding, route, f"{self.code} goes to {route}"
        )

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "problem": self.problem, "fix": self.fix}
