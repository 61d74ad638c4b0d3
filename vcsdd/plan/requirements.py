"""What the plan was asked to deliver, and which of it is mandatory."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from vcsdd.pipeline.findings import Evidence
from vcsdd.plan.records import Subtask
from vcsdd.specs.folder import Requirement, Spec

# Criteria, constraints, assumptions and questions have ids too, but ask for no work of their own.
_NOT_WORK = re.compile(r"(?:SC|AC|EC|C|CON|A|AS|ASM|Q|OQ|D|DEC|RISK|PROP|INV)[-_]?\d")
_PRIORITY = re.compile(
    r"(?i)\b(?:priority|status)\**[:：][* ]*+([\w' -]{1,20})|[(\[|] *+([\w' -]{1,20}?) *+(?=[)\]|])"
)
_OPTIONAL = re.compile(r"(?i)(?:should|could|low|p[2-9]|optional|nice[ -]to[ -]have)\b")
_MANDATORY = re.compile(r"(?i)(?:must|high|critical|p[01]|mandatory|required)\b")
_DROPPED = re.compile(r"(?i)(?:won'?t|deferred|removed|withdrawn|superseded|out of scope)\b")


@dataclass(frozen=True, slots=True)
class PlanRequirement:
    """`subtasks` are those that cite it, a requirement inside it, or the one that holds it."""

    id: str
    title: str
    text: str
    place: Evidence
    is_mandatory: bool
    subtasks: tuple[str, ...]


def wanted_by(
    spec: Spec,
    subtasks: Collection[Subtask],
    name_of: Callable[[Requirement], str],
    lines: Collection[int] | None = None,
) -> list[PlanRequirement]:
    """`lines` narrows a single file to the requirements that start there."""
    asked = [
        requirement for requirement in spec.requirements if lines is None or requirement.start_line in lines
    ]
    citing: dict[str, list[str]] = {requirement.id: [] for requirement in spec.requirements}
    for subtask in subtasks if asked else ():
        cited = [
            *spec.cited_in("\n".join([subtask.text, *subtask.details])),
            *map(spec.find, subtask.numbers),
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
    return [
        PlanRequirement(
            requirement.id,
            requirement.title,
            requirement.text,
            Evidence(name_of(requirement), requirement.start_line),
            _is_mandatory(requirement),
            tuple(dict.fromkeys(covering[requirement.id])),
        )
        for requirement in asked
        if not _NOT_WORK.match(requirement.id) and not any(map(_DROPPED.match, _priorities(requirement)))
    ]


def _is_mandatory(requirement: Requirement) -> bool:
    """By its priority, else by its verb. With neither, what is asked for is mandatory."""
    for priority in _priorities(requirement):
        if _MANDATORY.match(priority) or _OPTIONAL.match(priority):
            return not _OPTIONAL.match(priority)
    if re.search(r"(?i)\b(?:must|shall)\b", requirement.text):
        return True
    # In small letters, "should" is only how many people write "must".
    return not re.search(r"\b(?:SHOULD|MAY|COULD|OPTIONAL)\b|\b(?:may|could) ", requirement.text)


def _priorities(requirement: Requirement) -> list[str]:
    """What stands after "Priority:" or "Status:", or alone in brackets or a cell on its first line."""
    first_line = len(requirement.text.partition("\n")[0])
    return [
        found[1] or found[2]
        for found in _PRIORITY.finditer(requirement.text)
        if found[1] or (found.start() < first_line and _is_only_a_priority(found[2]))
    ]


def _is_only_a_priority(words: str) -> bool:
    bare = re.sub(r"(?i)[ -](?:have|priority)$", "", words)
    return any(kind.fullmatch(words) or kind.fullmatch(bare) for kind in (_OPTIONAL, _MANDATORY, _DROPPED))
