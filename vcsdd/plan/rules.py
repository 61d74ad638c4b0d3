"""All that code can check in a plan."""

import re
from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.plan.claims import check_files
from vcsdd.plan.inputs import Inputs
from vcsdd.plan.records import Plan, Subtask
from vcsdd.plan.requirements import UNLIKE, PlanRequirement
from vcsdd.plan.risks import assess_risks
from vcsdd.plan.team import TEAM_FILE, Team
from vcsdd.plan.verdict import Assessment, Dimension, PlanReview
from vcsdd.specs import ids

# A plan cites ids by habit if it cites this share of the other requirements.
_BY_HABIT = 0.8
# The share of a requirement's words that a subtask repeats if it plainly does the work.
_ALIKE = 0.6
_VAGUE = re.compile(
    r"(?i)\b(?:works? (?:well|fine|properly|correctly|as expected)|user[ -]friendly|intuitive|easy to use"
    r"|fast|quickly|performant|scalable|robust|seamless(?:ly)?|good|nice|better|reasonabl[ey])\b(?!-)"
)
# A figure or a command, but not the number in an id.
_MEASURE = re.compile(r"(?<![\w-])\d|`")
MAX_DEPENDENCIES = 200_000
# Suggesting an id compares it with every other, which a plan full of wrong ids would multiply.
_MOST_SUGGESTIONS = 20
_NOTHING = re.compile(r"\W*(?:(?:none|no|n/?a|nil|nothing|无|なし)\b.*)?", re.I)
_SEPARATOR = re.compile(r"[,;&+/、，；]| and ")
_RANGE = re.compile(r"(\S*\d) ?(?:–|—|~|\.\.+| to | through | - |-(?=[A-Za-z]+-?\d)) ?(\S*\d)")
_WORD = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?")
# An owner is overloaded with over twice the subtasks of the next busiest, and at least this many more.
OVERLOAD_MARGIN = 3


def apply_rules(inputs: Inputs) -> PlanReview:
    """Review the plan on all four dimensions, without a model."""
    plan = inputs.plan
    return PlanReview(
        (
            _assess_feasibility(inputs),
            assess_completeness(inputs),
            assess_risks(plan),
            assess_resources(plan, inputs.team),
        )
    )


def _assess_feasibility(inputs: Inputs) -> Assessment:
    assessment, plan = Assessment(Dimension.FEASIBILITY), inputs.plan
    if plan.subtasks:
        check_dependencies(assessment, plan)
    else:
        change = 'Add a "Subtask List" table with the columns Task ID, Subtask, Department and Dependencies.'
        assessment.add("no subtasks", "No subtask was found in the plan.", change, plan.place)
    for rows in plan.unread:
        problem = "These rows are in no table, so they were not reviewed."
        change = "Put them under a header and a |---| line of the same width, with no blank line between."
        assessment.add(f"unread {rows.text}", problem, change, rows.place)
    check_files(assessment, plan, inputs.root)
    return assessment


def assess_completeness(inputs: Inputs) -> Assessment:
    """Trace each requirement to a subtask, and check the plan's acceptance criteria."""
    assessment = Assessment(Dimension.COMPLETENESS)
    if not inputs.wanted and not inputs.has_request:
        doubt = "There is no request or spec, so the plan was reviewed on its own. Give --request or --spec."
        assessment.unverified.append(doubt)
    elif not inputs.wanted:
        assessment.needs_judgement.append(
            "The request gives its requirements no ids, so no rule can trace them."
        )
    else:
        _check_coverage(assessment, inputs.wanted, inputs.plan)
    if inputs.wanted and inputs.untraceable_request:
        assessment.needs_judgement.append(
            f"{inputs.untraceable_request} has no ids, so no rule can trace it."
        )
    for name, subtask in inputs.undefined_ids.items():
        problem = f"{subtask.name} cites {name}, which the spec does not define."
        assessment.add(f"unknown {name}", problem, "Correct the id, or add it to the spec.", subtask.place)
    _check_criteria(assessment, inputs.plan)
    return assessment


def _check_coverage(assessment: Assessment, wanted: Sequence[PlanRequirement], plan: Plan) -> None:
    cited = sum(bool(requirement.subtasks) for requirement in wanted)
    assessment.checked.append(f"Subtasks cite {cited} of {count(len(wanted), 'requirement')}.")
    stories = [requirement for requirement in wanted if requirement.is_user_story]
    others = [requirement for requirement in wanted if not requirement.is_user_story]
    # Spec Kit's tasks cite stories, and a requirement only in passing: silence on one proves nothing.
    by_story = not others or any(story.subtasks for story in stories)
    bar, doubtful = _likeness_needed(stories if by_story else others, plan), []
    uncited = (requirement for requirement in (wanted if by_story else others) if not requirement.subtasks)
    for requirement in uncited:
        if requirement.is_absent or (requirement.is_user_story == by_story and requirement.likeness < bar):
            _report_uncovered(assessment, requirement)
        else:
            doubtful.append(requirement)
    if names := [
        requirement.id + (f" (probably {requirement.nearest})" if requirement.likeness >= _ALIKE else "")
        for requirement in sorted(doubtful, key=lambda requirement: requirement.likeness)
    ]:
        doubt = f"No subtask cites {some(names, 20)}. Cite each in the subtask that delivers it."
        assessment.needs_judgement.append(doubt)


def _likeness_needed(traced: Sequence[PlanRequirement], plan: Plan) -> float:
    """An uncited requirement with less likeness than this is uncovered.

    The more of the others that the plan accounts for, or of its subtasks that cite, the more silence means.
    """
    others = len(traced) - 1
    cited = sum(bool(requirement.subtasks) for requirement in traced)
    alike = sum(requirement.likeness >= _ALIKE for requirement in traced)
    if not cited:
        return 0
    citing = {name for requirement in traced for name in requirement.subtasks}
    all_cite = all(subtask.name in citing for subtask in plan.subtasks)
    is_habit = cited >= _BY_HABIT * others
    if traced[0].is_user_story:
        # A story is told in its user's words, which the subtasks that deliver it need not share.
        return _ALIKE if is_habit or all_cite else 0
    # OpenSpec's ids are names, which subtasks use by chance unless they call them requirements.
    is_by_chance = traced[0].id == traced[0].title and not any(
        re.search(ids.KEYWORD, subtask.text) for subtask in plan.subtasks
    )
    if (all_cite or (is_habit and cited > 1)) and not is_by_chance:
        return _ALIKE
    return UNLIKE if cited + alike >= others / 2 else 0


def _report_uncovered(assessment: Assessment, requirement: PlanRequirement) -> None:
    kind = "mandatory" if requirement.is_mandatory else "optional"
    has_title = requirement.title not in ("", requirement.id)
    title = f" ({one_line(requirement.title, 100).rstrip('.')})" if has_title else ""
    or_else = "" if requirement.is_mandatory else " If it is left for later, mark it as deferred in the spec."
    assessment.add(
        f"uncovered {requirement.id}",
        f"No subtask covers the {kind} requirement {requirement.id}{title}.",
        f"Add a subtask for {requirement.id}, "
        f"or cite {requirement.id} in the subtask that delivers it.{or_else}",
        requirement.place,
        is_serious=requirement.is_mandatory,
        requirements=(requirement.id,),
    )


def _check_criteria(assessment: Assessment, plan: Plan) -> None:
    if plan.subtasks and not plan.criteria and not plan.is_task_list:
        change = 'Add an "Acceptance Criteria" section that says how each requirement is shown to be met.'
        assessment.add("no criteria", "The plan has no acceptance criteria.", change, plan.place)
    for criterion in plan.criteria:
        if (vague := _VAGUE.search(criterion.text)) and not _MEASURE.search(criterion.text):
            assessment.add(
                f"vague {criterion.text}",
                f'The criterion "{one_line(criterion.text, 100)}" cannot be measured.',
                f'Replace "{vague[0]}" with a figure, a command or a result that can be observed.',
                criterion.place,
            )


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


def assess_resources(plan: Plan, team: Team | None) -> Assessment:
    """Check the subtasks' owners. With no owners and no team, there is nothing to check."""
    assessment = Assessment(Dimension.RESOURCE)
    if not any(subtask.owner for subtask in plan.subtasks):
        if team:
            assessment.unverified.append("The plan names no owners, so their fit and load are unknown.")
        else:
            assessment.has_subject = False
            assessment.checked.append(f"The plan names no owners, and there is no {TEAM_FILE}.")
        return assessment
    for subtask in plan.subtasks:
        if not subtask.owner:
            problem = f"Nobody owns {subtask.name}."
            assessment.add(f"unowned {subtask.name}", problem, "Give it a department.", subtask.place)
        elif team:
            _check_fit(assessment, subtask, team)
    assessment.checked.append(
        f"Owners were compared with {TEAM_FILE}."
        if team
        else f"There is no {TEAM_FILE} to compare owners with."
    )
    _check_load(assessment, plan, team)
    return assessment


def _check_fit(assessment: Assessment, subtask: Subtask, team: Team) -> None:
    department = team.department_of(subtask.owner)
    if department is None:
        problem = f"{subtask.owner}, who owns {subtask.name}, is not in {TEAM_FILE}."
        hint = did_you_mean(subtask.owner.lower(), team.keywords)
        change = f"Give it to one of {some(list(team.keywords), 8)}. {hint}".strip()
        assessment.add(f"unknown owner {subtask.name}", problem, change, subtask.place, is_serious=True)
    elif (suited := team.suited_to(subtask.title)) and department not in suited:
        better, keyword = next(iter(suited.items()))
        problem = f'{subtask.owner} owns {subtask.name}, but {TEAM_FILE} sends "{keyword}" to {better}.'
        change = f"Give it to {' or '.join(suited)}, or add a keyword for {department}."
        assessment.add(f"misrouted {subtask.name}", problem, change, subtask.place)


def _check_load(assessment: Assessment, plan: Plan, team: Team | None) -> None:
    owners = (subtask.owner for subtask in plan.subtasks if subtask.owner)
    load = Counter((team and team.department_of(owner)) or owner.lower() for owner in owners)
    idle = [department for department in team.keywords if department not in load] if team else []
    shares = some([f"{owner} {subtasks}" for owner, subtasks in load.most_common()], 12)
    assessment.checked.append(f"Subtasks by owner: {shares}." + (f" Idle: {some(idle)}." if idle else ""))
    if team and len(team.keywords) == 1:
        return
    (busiest, most), (_, next_most), *_ = [*load.most_common(2), ("", 0)]
    if most > 2 * next_most and most - next_most >= OVERLOAD_MARGIN:
        problem = f"{busiest} is overloaded, with {most} of {count(len(plan.subtasks), 'subtask')}."
        change = f"Move some to {some(idle) or 'another owner'}, or allow for the time that they will take."
        assessment.add(f"overloaded {busiest}", problem, change, plan.place)
