"""Find the subtask whose words come nearest to a requirement's, for plans that do not cite every id."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from vcsdd.plan.records import Subtask
from vcsdd.specs import ids
from vcsdd.specs.folder import Requirement

# Chinese and Japanese have no spaces, so each pair of their characters stands in for a word.
_TERM = re.compile(r"(?=([\u30a0-\u9fff]{2}))|([^\W\d_\u3040-\u9fff]{3,})")
_FILLER = re.compile(
    r"(?i)\b(?:the|and|for|with|that|this|are|not|when|then|each|every|its|from|must|shall|should|may"
    r"|systems?|users?|can|able|provides?|supports?|allows?|requirement|scenario)\b|系统|必须|システム"
)
_STEM_LENGTH = 5


class Likeness:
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
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", ids.REFERENCE.sub(" ", text))
    found = _TERM.findall(_FILLER.sub(" ", spaced).lower())
    return {pair or re.sub(r"(?<=...)(?:ing|e[ds]?|s)$", "", word)[:_STEM_LENGTH] for pair, word in found}
