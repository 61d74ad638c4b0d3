"""What a gate misses, and what to do about it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from vcsdd.pipeline.phases import Phase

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

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "problem": self.problem, "fix": self.fix}
