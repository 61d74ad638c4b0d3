"""What the plan was asked to deliver, and the subtasks that deliver it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from vcsdd.pipeline.findings import Evidence
from vcsdd.plan.records import Subtask
from vcsdd.specs.citations import CitationReader
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.terms import terms_in


@dataclass(frozen=True, slots=True)
class PlanRequirement:
    """`subtasks` are those that cite it, a requirement inside it, or the one that holds it.

    Where none does, `nearest` is the subtask that repeats most of its words, and `likeness` their share.
    """

    id: str
    title: str
    text: str
    place: Evidence
    is_mandatory: bool
    is_user_story: bool
    subtasks: tuple[str, ...]
    likeness: float = 0.0
    nearest: str = ""


def wanted_by(
    spec: Spec,
    subtasks: Sequence[Subtask],
    name_of: Callable[[Requirement], str],
    lines: Collection[int] | None = None,
) -> list[PlanRequirement]:
    """The requirements that ask for work. `lines` narrows a single file to those that start there."""
    asked = [
        requirement for requirement in spec.requirements if lines is None or requirement.start_line in lines
    ]
    if not asked:
        return []
    covering, likeness = _covering(spec, asked, subtasks), SubtaskMatcher(subtasks)
    return [
        PlanRequirement(
            requirement.id,
            requirement.title,
            requirement.text,
            Evidence(name_of(requirement), requirement.start_line),
            requirement.is_mandatory,
            requirement.is_user_story,
            tuple(dict.fromkeys(covering[requirement.id])),
            *((0.0, "") if covering[requirement.id] else likeness.nearest(requirement)),
        )
        for requirement in asked
        if requirement.asks_for_work
    ]


def undefined_ids(specs: Sequence[Spec], subtasks: Sequence[Subtask]) -> dict[str, Subtask]:
    """Each id that none of the specs defines, with the first subtask that cites it."""
    own_ids = {subtask.id for subtask in subtasks}
    found: dict[str, Subtask] = {}
    for spec in (spec for spec in specs if spec.requirements):
        for name, subtask in _lacking(spec, subtasks):
            if name not in own_ids and not any(other.find_all(name) for other in specs):
                found.setdefault(name, subtask)
    return found


def _lacking(spec: Spec, subtasks: Sequence[Subtask]) -> Iterator[tuple[str, Subtask]]:
    reader = CitationReader(spec)
    goes_by_number = bool(spec.find_all("1"))
    for subtask in subtasks:
        for name in (*reader.undefined_in(subtask.text), *(subtask.numbers if goes_by_number else ())):
            yield name, subtask


def _covering(spec: Spec, asked: list[Requirement], subtasks: Sequence[Subtask]) -> dict[str, list[str]]:
    citing: dict[str, list[str]] = {requirement.id: [] for requirement in spec.requirements}
    for subtask in subtasks:
        cited = [
            *spec.cited_in("\n".join([subtask.text, *subtask.details])),
            # A criterion that the requirement lacks is remarked on, but still shows which one is meant.
            *(spec.find(number) or spec.find(number.partition(".")[0]) for number in subtask.numbers),
        ]
        for name in {requirement.id for requirement in cited if requirement}:
            citing[name].append(subtask.name)
    covering = {name: list(names) for name, names in citing.items()}
    around: list[Requirement] = []
    for requirement in asked:
        around = [
            outer
            for outer in around
            if outer.file == requirement.file and outer.end_line >= requirement.start_line
        ]
        for outer in around:
            covering[outer.id] += citing[requirement.id]
            covering[requirement.id] += citing[outer.id]
        around.append(requirement)
    return covering


class SubtaskMatcher:
    """Compares requirements with a plan's subtasks. A word that few subtasks use counts for more."""

    def __init__(self, subtasks: Sequence[Subtask]) -> None:
        self._count = len(subtasks)
        self._users: dict[str, list[str]] = defaultdict(list)
        for subtask in subtasks:
            for term in _terms(" ".join([subtask.text, *subtask.details])):
                self._users[term].append(subtask.name)

    def nearest(self, requirement: Requirement) -> tuple[float, str]:
        """The largest share of its title or its statement that one subtask repeats, and that subtask."""
        title = re.sub(r"[(（][^()（）]*[)）]$", "", requirement.title)
        return max(self._nearest_to(title), self._nearest_to(requirement.statement))

    def _nearest_to(self, words: str) -> tuple[float, str]:
        shared: dict[str, float] = defaultdict(float)
        whole = 0.0
        for term in sorted(_terms(words)):
            users = self._users.get(term, [])
            weight = math.log(1 + self._count / max(1, len(users)))
            whole += weight
            # A word that most subtasks use points to none of them.
            for name in users if len(users) <= max(2, self._count / 2) else ():
                shared[name] += weight
        return max(((weight / whole, name) for name, weight in shared.items()), default=(0.0, ""))


def _terms(text: str) -> set[str]:
    return {term for term, _ in terms_in(text)}
