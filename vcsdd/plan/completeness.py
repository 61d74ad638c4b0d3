"""Completeness: does a subtask deliver each requirement, and can the criteria be measured?"""

import re
from collections.abc import Sequence

from vcsdd.pipeline.text import count, one_line, some
from vcsdd.plan.inputs import Inputs
from vcsdd.plan.records import Plan
from vcsdd.plan.requirements import PlanRequirement
from vcsdd.plan.verdict import Assessment, Dimension
from vcsdd.specs import ids

# A plan cites ids by habit if it cites this share of the other requirements.
_BY_HABIT = 0.8
# The share of a requirement's words that a subtask repeats if it plainly does the work, or if it is about
# something else. Between the two, words tell nothing.
_ALIKE = 0.6
_UNLIKE = 0.1
_VAGUE = re.compile(
    r"(?i)\b(?:works? (?:well|fine|properly|correctly|as expected)|user[ -]friendly|intuitive|easy to use"
    r"|fast|quickly|performant|scalable|robust|seamless(?:ly)?|good|nice|better|reasonabl[ey])\b(?!-)"
)
# A figure or a command, but not the number in an id.
_MEASURE = re.compile(r"(?<![\w-])\d|`")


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
    elif not any(requirement.subtasks for requirement in inputs.wanted):
        doubt = (
            f"No subtask cites a requirement's id, such as {inputs.wanted[0].id}, so no rule can trace them."
        )
        assessment.needs_judgement.append(f"{doubt} Cite each in the subtask that delivers it.")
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
    traced = [requirement for requirement in wanted if requirement.is_user_story]
    others = [requirement for requirement in wanted if not requirement.is_user_story]
    # Spec Kit's tasks cite stories, and a requirement only in passing: silence on one proves nothing.
    if not any(story.subtasks for story in traced):
        traced = others
    elif untraced := [requirement.id for requirement in others if not requirement.subtasks]:
        assessment.needs_judgement.append(f"The subtasks go by user story, and none cites {some(untraced)}.")
    bar, doubtful = _likeness_needed(traced, plan), []
    for requirement in (requirement for requirement in traced if not requirement.subtasks):
        if requirement.likeness < bar:
            _report_uncovered(assessment, requirement)
        else:
            guess = f" (probably {requirement.nearest})" if requirement.likeness >= _ALIKE else ""
            doubtful.append(requirement.id + guess)
    if doubtful:
        doubt = f"No subtask cites {some(doubtful, 20)}. Cite each in the subtask that delivers it."
        assessment.needs_judgement.append(doubt)


def _likeness_needed(traced: Sequence[PlanRequirement], plan: Plan) -> float:
    """An uncited requirement with less likeness than this is uncovered.

    The more of the others that the plan accounts for, the more its silence on one means.
    """
    others = len(traced) - 1
    cited = sum(bool(requirement.subtasks) for requirement in traced)
    alike = sum(requirement.likeness >= _ALIKE for requirement in traced)
    is_habit = cited >= _BY_HABIT * others
    if traced[0].is_user_story:
        # A story is told in its user's words, which the subtasks that deliver it need not share.
        return _ALIKE if is_habit else 0
    # OpenSpec's ids are names, which subtasks use by chance unless they call them requirements.
    is_by_chance = traced[0].id == traced[0].title and not any(
        re.search(ids.KEYWORD, subtask.text) for subtask in plan.subtasks
    )
    if is_habit and cited > 1 and not is_by_chance:
        return _ALIKE
    return _UNLIKE if cited + alike >= others / 2 else 0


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
