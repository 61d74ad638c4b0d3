"""Find the subtask whose words come nearest to a requirement's, for plans that do not cite every id."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from vcsdd.plan.records import Subtask
from vcsdd.specs.folder import Requirement
from vcsdd.specs.terms import terms_in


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
