"""Can the subtasks be done in some order?"""

import re
from graphlib import CycleError, TopologicalSorter

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.plan.records import Plan, Subtask
from vcsdd.plan.verdict import Assessment

MAX_DEPENDENCIES = 200_000
# Suggesting an id compares it with every other, which a plan full of wrong ids would multiply.
_MOST_SUGGESTIONS = 20
_NOTHING = re.compile(r"\W*(?:(?:none|no|n/?a|nil|nothing|无|なし)\b.*)?", re.I)
_SEPARATOR = re.compile(r"[,;&+/、，；]| and ")
_RANGE = re.compile(r"(\S*\d) ?(?:–|—|~|\.\.+| to | through | - |-(?=[A-Za-z]+-?\d)) ?(\S*\d)")
_WORD = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?")


def check_dependencies(assessment: Assessment, plan: Plan) -> None:
    """Report ids that repeat, dependencies that name no subtask, and a cycle."""
    defined = _definitions(assessment, plan)
    reader = _Reader(assessment, defined)
    graph = {subtask.id.upper(): reader.needs(subtask) for subtask in reversed(plan.subtasks)}
    assessment.checked.append(f"{count(len(plan.subtasks), 'subtask')}, with {reader.total} dependencies.")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = [defined[key] for key in reversed(error.args[1])]
        names = [subtask.id for subtask in cycle]
        chain = " -> ".join(names) if len(names) <= 12 else some(names[1:], 12)
        assessment.add(
            f"cycle {sorted(set(names))}",
            f"The dependencies form a cycle, so none of these can start: {chain}.",
            "Remove one of these dependencies, or split a subtask so that its first part can go ahead.",
            cycle[0].place,
            is_serious=True,
        )


def _definitions(assessment: Assessment, plan: Plan) -> dict[str, Subtask]:
    defined: dict[str, Subtask] = {}
    for subtask in plan.subtasks:
        if subtask.id and (first := defined.setdefault(subtask.id.upper(), subtask)) is not subtask:
            problem = f"Two subtasks are called {subtask.id}; the first is at {first.place.location}."
            assessment.add(f"repeated {subtask.id} {subtask.title}", problem, "Rename one.", subtask.place)
    return defined


class _Reader:
    """Turns what a subtask says it depends on into ids, and reports what names no subtask."""

    def __init__(self, assessment: Assessment, defined: dict[str, Subtask]) -> None:
        self._assessment = assessment
        self._order = list(defined)
        self._positions = {key: position for position, key in enumerate(defined)}
        self._ids_are_numbers = any(key[0].isdigit() for key in defined)
        self._undefined = 0
        self.total = 0

    def needs(self, subtask: Subtask) -> list[str]:
        """The ids, in capitals, of the subtasks that must be done before this one."""
        written = re.sub(r"\([^()]*\)", "", subtask.depends_on)
        found = []
        for part in () if _NOTHING.fullmatch(written) else _SEPARATOR.split(one_line(written)):
            ids = self._ids_in(part.strip(), subtask)
            found += ids
            self.total += len(ids)
            if self.total > MAX_DEPENDENCIES:
                problem = f"{subtask.place.path} has over {MAX_DEPENDENCIES:,} dependencies."
                raise InputError(problem, "Split the plan.")
        return found

    def _ids_in(self, part: str, subtask: Subtask) -> list[str]:
        if part.upper() in self._positions:
            return [part.upper()]
        if span := len(part) < 100 and _RANGE.fullmatch(part):
            first, last = (self._positions.get(end.upper()) for end in span.groups())
            if first is not None and last is not None and first <= last:
                return self._order[first : last + 1]
            part = " ".join(span.groups())
        words = _WORD.findall(part)
        ids = [word for word in words if word.upper() in self._positions or self._is_meant_as_id(word, words)]
        if words and not ids:
            doubt = f'{subtask.name} depends on "{one_line(part, 60)}", which is not a subtask of this plan.'
            self._assessment.unverified.append(doubt)
        for word in ids:
            if word.upper() not in self._positions:
                self._report_undefined(word, subtask)
        return [word.upper() for word in ids if word.upper() in self._positions]

    def _is_meant_as_id(self, word: str, words: list[str]) -> bool:
        """`IMPL-009` and `T042` are; the `3.11` of "Python 3.11" and `OAuth2` are not."""
        if re.fullmatch(r"[\d.]+", word):
            return self._ids_are_numbers and words[0].lower() in (word, "task", "tasks", "step")
        return re.fullmatch(r"(?:[A-Za-z][A-Za-z_-]{0,30}[-_]|T|[A-Z]{1,4}(?=0))\d[\w.]*", word) is not None

    def _report_undefined(self, name: str, subtask: Subtask) -> None:
        self._undefined += 1
        others = (key for key in self._order if key != subtask.id.upper())
        hint = did_you_mean(name.upper(), others) if self._undefined <= _MOST_SUGGESTIONS else ""
        self._assessment.add(
            f"undefined {subtask.name} {name}",
            f"{subtask.name} depends on {name}, which the plan does not define.",
            f"Add the subtask {name}, or correct the dependency. {hint}".strip(),
            subtask.place,
            is_serious=True,
        )
