"""What the merge gate found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vcsdd.evidence.standings import Standing
from vcsdd.pipeline.mutation import MutantOutcome
from vcsdd.referee.gaps import Gap
from vcsdd.workspace.folder import Workspace

# A problem's kind is its gap's code. They are listed in this order, and the last four never block.
KINDS = (
    "failing",
    "weakened",
    "hollow",
    "fitted",
    "drift",
    "unfinished",
    "settings",
    "survivor",
    "unrun",
    "unmeasured",
)


class TouchedRequirement(NamedTuple):
    """`feature` is a feature's name, or that of a bare spec folder."""

    feature: str
    standing: Standing


@dataclass
class GateOutcome:
    """`since` is the commit from which the change counts, and `ref` is what that was called."""

    workspace: Workspace
    ref: str
    since: str
    problems: list[Gap] = field(default_factory=list)
    # By a problem's id, the reason that a commit of the change gives for accepting it.
    reasons: Mapping[str, str] = field(default_factory=dict)
    # It is None where the change needed no test.
    tests: Counter[str] | None = None
    mutants: Counter[MutantOutcome] = field(default_factory=Counter)
    requirements: list[TouchedRequirement] = field(default_factory=list)
    # What old tests say of the new code, where the change means that.
    changed_behaviour: Sequence[str] = ()
    is_revert: bool = False

    def is_accepted(self, problem: Gap) -> bool:
        return problem.code != "failing" and problem.id in self.reasons

    @property
    def blocking(self) -> list[Gap]:
        return [problem for problem in self.problems if problem.blocks and not self.is_accepted(problem)]
