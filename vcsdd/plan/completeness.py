"""Completeness: does a subtask deliver each requirement, and can the criteria be measured?"""

import re
from collections.abc import Sequence

from vcsdd.pipeline.text import count, one_line, some
from vcsdd.plan.inputs import Inputs
from vcsdd.plan.records import Plan
from vcsdd.plan.requirements import PlanRequirement
from vcsdd.plan.verdict import Assessment, Dimension

_STORY = re.compile(r"US\d+")
_VAGUE = re.compile(
    r"(?i)\b(?:works? (?:well|fine|properly|correctly|as expected)|user[ -]friendly|intuitive|easy to use"
    r"|fast|quickly|performant|scalable|robust|seamless(?:ly)?|good|nice|better|reasonabl[ey])\b(?!-)"
)
# A figure or a command, but not the number in an id.
_MEASURE = re.compile(r"(?<![\w-])\d|`")


def assess_completeness(inputs: Inputs) -> Assessment:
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
        assessment.needs_judgement.append(doubt)
    else:
        _check_coverage(assessment, inputs.wanted, inputs.plan)
    if inputs.wanted and inputs.untraceable_request:
        assessment.needs_judgement.append(
            f"{inputs.untraceable_request} has no ids, so no rule can trace it."
        )
    _check_criteria(assessment, inputs.plan)
    return assessment


def _check_coverage(assessment: Assessment, wanted: Sequence[PlanRequirement], plan: Plan) -> None:
    missed = [requirement for requirement in wanted if not requirement.subtasks]
    assessment.checked.append(
        f"Subtasks cite {len(wanted) - len(missed)} of {count(len(wanted), 'requirement')}."
    )
    # Spec Kit's tasks cite stories, and a requirement only in passing: silence on one proves nothing.
    untraced = [requirement for requirement in missed if not _STORY.fullmatch(requirement.id)]
    if any(requirement.subtasks for requirement in wanted if _STORY.fullmatch(requirement.id)):
        missed = [requirement for requirement in missed if _STORY.fullmatch(requirement.id)]
        if untraced:
            names = some([requirement.id for requirement in untraced])
            assessment.needs_judgement.append(f"The subtasks go by user story, and none cites {names}.")
    else:
        missed = untraced
    for requirement in missed:
        kind = "mandatory" if requirement.is_mandatory else "optional"
        title = requirement.title and f" ({one_line(requirement.title, 100).rstrip('.')})"
        or_else = (
            "" if requirement.is_mandatory else " If it is left for later, mark it as deferred in the spec."
        )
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
