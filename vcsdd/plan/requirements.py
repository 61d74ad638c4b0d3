"""What the plan was asked to deliver, and the subtasks that deliver it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from vcsdd.pipeline.findings import Evidence
from vcsdd.plan.records import Plan, Subtask
from vcsdd.specs.citations import CitationReader
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.terms import terms_in

# With a smaller share of a requirement's words, a text is about something else.
UNLIKE = 0.1
# What must not be done needs no subtask.
_PROHIBITION = re.compile(r"(?i)\b(?:must|shall|should) (?:not|never)\b|禁止|不得|不引入|てはならない")


@dataclass(frozen=True, slots=True)
class PlanRequirement:
    """`subtasks` are those that cite it, a requirement inside it, or the one that holds it.

    Where none does, `nearest` is the subtask that repeats most of its words, and `likeness` their share.
    `is_absent` says that hardly a word of it is anywhere in the plan, though both are in one language.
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
    is_absent: bool = False


def wanted_by(
    spec: Spec, plan: Plan, name_of: Callable[[Requirement], str], lines: Collection[int] | None = None
) -> list[PlanRequirement]:
    """The requirements that ask for work. `lines` narrows a single file to those that start there."""
    asked = [
        requirement for requirement in spec.requirements if lines is None or requirement.start_line in lines
    ]
    if not asked:
        return []
    covering, matcher = _covering(spec, asked, plan.subtasks), PlanMatcher(plan, asked)
    return [
        PlanRequirement(
            requirement.id,
            requirement.title,
            requirement.text,
            Evidence(name_of(requirement), requirement.start_line),
            requirement.is_mandatory,
            requirement.is_user_story,
            tuple(dict.fromkeys(covering[requirement.id])),
            *((0.0, "", False) if covering[requirement.id] else matcher.compare(requirement)),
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


class PlanMatcher:
    """Compares requirements with a plan's words. A word that few subtasks use counts for more."""

    def __init__(self, plan: Plan, requirements: Sequence[Requirement]) -> None:
        self._count = len(plan.subtasks)
        self._users: dict[str, list[str]] = defaultdict(list)
        for subtask in plan.subtasks:
            for term in _terms(" ".join([subtask.text, *subtask.details])):
                self._users[term].append(subtask.name)
        self._anywhere = _terms(" ".join(passage.text for passage in plan.prose)).union(self._users)
        asked = Counter(term for requirement in requirements for term in _terms(requirement.text))
        # A word that nearly all of many requirements use does not show which of them is meant.
        self._common = {term for term, uses in asked.items() if uses >= max(10, 0.8 * len(requirements))}
        less, more = sorted([_share_beyond_ascii(requirements), _share_beyond_ascii(plan.subtasks)])
        self._is_translated = more > max(0.03, 2 * less)

    def compare(self, requirement: Requirement) -> tuple[float, str, bool]:
        """Its `likeness`, its `nearest` subtask, and whether it `is_absent`."""
        title = re.sub(r"[(（][^()（）]*[)）]$", "", requirement.title)
        likeness, nearest = max(self._nearest_to(title), self._nearest_to(requirement.statement))
        terms = _terms(requirement.text) - self._common
        is_unlike = likeness < UNLIKE and len(terms & self._anywhere) < UNLIKE * len(terms)
        is_excused = self._is_translated or not self._count or _PROHIBITION.search(requirement.statement)
        return likeness, nearest, is_unlike and not is_excused

    def _nearest_to(self, words: str) -> tuple[float, str]:
        shared: dict[str, float] = defaultdict(float)
        whole = 0.0
        for term in sorted(_terms(words)):
            users = self._users.get(term, [])
            weight = math.log(1 + self._count / max(1, len(users)))
            whole += weight
            # A word that most subtasks use points to none of them.
            is_telling = len(users) <= max(2, self._count / 2) and term not in self._common
            for name in users if is_telling else ():
                shared[name] += weight
        return max(((weight / whole, name) for name, weight in shared.items()), default=(0.0, ""))


def _share_beyond_ascii(items: Sequence[Requirement] | Sequence[Subtask]) -> float:
    """A rough sign of the language that they are written in."""
    words = {word for item in items for _, word in terms_in(item.text)}
    return sum(not word.isascii() for word in words) / (len(words) or 1)


def _terms(text: str) -> set[str]:
    return {term for term, _ in terms_in(text)}
