"""All that code can check in a plan."""

from vcsdd.plan.claims import check_files
from vcsdd.plan.completeness import assess_completeness
from vcsdd.plan.dependencies import check_dependencies
from vcsdd.plan.inputs import Inputs
from vcsdd.plan.resources import assess_resources
from vcsdd.plan.risks import assess_risks
from vcsdd.plan.verdict import Assessment, Dimension, PlanReview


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
