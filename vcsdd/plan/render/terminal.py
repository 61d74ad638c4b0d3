"""A plan's review for the terminal, and as JSON."""

from typing import Any

from vcsdd.pipeline.text import one_line, visible
from vcsdd.plan.verdict import Assessment, PlanDecision, PlanFault
from vcsdd.plan.workflow import HOW_TO_LIFT, PlanRun
from vcsdd.render.feedback import feedback_json, render_feedback
from vcsdd.render.style import labelled, paint

HEADLINES = {
    PlanDecision.APPROVED: "Approved",
    PlanDecision.CONDITIONAL: "Approved with conditions",
    PlanDecision.REJECTED: "Rejected",
}
_COLOURS = {0: "red", 0.5: "yellow", 1: "green"}
_DECISION_COLOURS = dict(zip(PlanDecision, ("green", "yellow", "red"), strict=True))
# The report and the JSON have them all.
_MOST_SHOWN = 30


def plan_json(run: PlanRun) -> dict[str, Any]:
    """The review as the document that `--format json` prints."""
    review = run.review
    return {
        "plan": run.plan.path,
        "verdict": review.decision,
        "score": review.score,
        "round": run.round,
        "max_rounds": run.limit,
        "partial": review.is_partial,
        "dimensions": {judged.dimension: _dimension_json(judged) for judged in review.assessments},
        "vetoes": [_point_json(point) for point in review.vetoes],
        "conditions": review.conditions,
        "findings": [_point_json(point) for point in review.points],
        "model": review.model,
        "total_cost": review.cost,
        "report": run.report,
        "escalation": run.escalation,
        "paused": run.is_escalated,
        "feedback": run.promoted and feedback_json(run.promoted),
    }


def render_plan(run: PlanRun) -> str:
    """The review as text for the terminal."""
    review = run.review
    headline = paint(HEADLINES[review.decision], "bold", _DECISION_COLOURS[review.decision])
    facts = f"{run.plan.path}, round {run.round} of {run.limit}, score {review.score:g}/100, {judged_by(run)}"
    conditions = [
        *map(_point, review.lesser_faults),
        *(visible(f"  Unverified: {doubt}") for doubt in review.doubts),
    ]
    blocks = [
        f"{headline}: {visible(facts)}",
        "\n".join(map(_dimension_line, review.assessments)),
        _listed("Must change", [_point(point) for point in review.vetoes]),
        _listed("Conditions", conditions),
        visible(f"Report: {run.report}") if run.report else "Dry run: nothing was written.",
    ]
    if run.is_escalated:
        place = f" See {run.escalation}." if run.escalation else ""
        blocks.append(paint(run.pause_message, "bold", "red") + visible(f"{place}\n{HOW_TO_LIFT}"))
    if run.promoted:
        blocks.append(render_feedback(run.promoted))
    return "\n\n".join(filter(None, blocks))


def judged_by(run: PlanRun) -> str:
    """Who judged, as a phrase such as "by the rules alone"."""
    return f"by the rules and {run.review.model}" if run.review.model else "by the rules alone"


def _dimension_line(assessment: Assessment) -> str:
    name, weight = assessment.dimension.title(), assessment.weight
    if not weight:
        return f"  {name:<13} {'':10}  {paint(assessment.result, 'dim')}"
    result = paint(assessment.result, _COLOURS[assessment.score])
    return f"  {name:<13} {assessment.score * weight:>4g} of {weight}  {result}"


def _point(point: PlanFault) -> str:
    source = ", from the model" if point.by_model else ""
    origin = paint(f"({point.dimension}, {point.place.location}{source})", "dim")
    problem = visible(one_line(point.problem))
    return f"  {paint(point.id, 'bold')} {problem} {origin}\n{labelled('Change', point.change, indent=4)}"


def _listed(title: str, entries: list[str]) -> str:
    more = [f"  and {len(entries) - _MOST_SHOWN} more"] if entries[_MOST_SHOWN:] else []
    return "\n".join([paint(title, "bold"), *entries[:_MOST_SHOWN], *more]) if entries else ""


def _dimension_json(assessment: Assessment) -> dict[str, Any]:
    return {
        "weight": assessment.weight,
        "score": assessment.score,
        "result": assessment.result,
        "status": assessment.status,
        "checked": assessment.checked,
        "unverified": assessment.open_questions,
    }


def _point_json(point: PlanFault) -> dict[str, Any]:
    return {
        "id": point.id,
        "dimension": point.dimension,
        "severity": point.severity,
        "veto": point.is_veto,
        "description": point.problem,
        "change": point.change,
        "location": point.place.location,
        "requirements": point.requirements,
        "by": "model" if point.by_model else "rules",
    }
