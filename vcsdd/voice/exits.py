"""Why people left, in the five groups of the exit survey."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vcsdd.voice.language import Reader
from vcsdd.voice.priority import revenue_of
from vcsdd.voice.responses import Response

# The exit form's own answers.
REASONS = {
    "pricing": ("too_expensive", "budget_cut", "low_roi"),
    "features": ("missing_feature", "too_complex", "competitor_better"),
    "experience": ("hard_to_use", "performance", "support_issue"),
    "situation": ("project_ended", "company_decision", "temporary"),
    "competitor": ("switching",),
    "other": ("other",),
}
_GROUPS = {code: group for group, codes in REASONS.items() for code in (group, *codes)}


@dataclass(frozen=True)
class ExitGroup:
    """`reasons` counts the answers as they were given."""

    name: str
    people: int
    revenue: float
    reasons: Counter[str]


@dataclass(frozen=True)
class Exits:
    """What those who left said: why, where they went, and whether they would return."""

    people: int
    groups: list[ExitGroup]
    competitors: Counter[str]
    would_return: Counter[bool]


def find_exits(responses: Sequence[Response], reader: Reader) -> Exits | None:
    """Group the reasons for leaving. None if nobody gave one."""
    left = [response for response in responses if response.reason]
    if not left:
        return None
    group_of = {reason: _group(reason, reader) for reason in {response.reason for response in left}}
    members = defaultdict(list)
    for response in left:
        members[group_of[response.reason]].append(response)
    groups = [
        ExitGroup(
            name, len(people), revenue_of(people), Counter(_answer(response.reason) for response in people)
        )
        for name, people in members.items()
    ]
    return Exits(
        people=len(left),
        groups=sorted(groups, key=lambda group: (-group.people, -group.revenue, group.name)),
        competitors=Counter(response.competitor for response in left if response.competitor),
        would_return=Counter(response.would_return for response in left if response.would_return is not None),
    )


def _answer(reason: str) -> str:
    """`pricing:too_expensive` is the answer `too_expensive`."""
    code = reason.rpartition(":")[2].strip().lower().replace(" ", "_")
    return code if code in _GROUPS else reason


def _group(reason: str, reader: Reader) -> str:
    if _answer(reason) in _GROUPS:
        return _GROUPS[_answer(reason)]
    tags = {tag for clause in reader.read(reason.replace("_", " ")) for tag in clause.tags}
    in_order = ("competitor", "pricing", "features", "experience", "situation")
    return next((group for group in in_order if f"exit:{group}" in tags), "other")
