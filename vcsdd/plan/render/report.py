"""A plan's review as the Markdown report, and the page that a person gets when the rounds run out."""

from vcsdd.pipeline.text import plain
from vcsdd.plan.render.terminal import HEADLINES, judged_by
from vcsdd.plan.risks import is_mitigated
from vcsdd.plan.verdict import PARTIAL_NOTE, Assessment, Dimension, PlanDecision, PlanFault
from vcsdd.plan.workflow import HOW_TO_LIFT, Pages, PlanRun
from vcsdd.render.markdown import bullets, table


def _report(run: PlanRun) -> str:
    review = run.review
    summary = (
        (judged.dimension.title(), f"{judged.weight}%", judged.result, _key_finding(judged))
        for judged in review.assessments
    )
    doubts = [
        f"{judged.dimension.title()}: {doubt}"
        for judged in review.assessments
        for doubt in judged.open_questions
    ]
    conditions = _remedies(review.lesser_faults), bullets([f"Unverified: {doubt}" for doubt in review.doubts])
    is_rejected = review.decision is PlanDecision.REJECTED
    blocks = [
        "# Menxia Review Report",
        f"## Review Verdict: {HEADLINES[review.decision]}\n\nRound: {run.round}/{run.limit}",
        plain(f"Score: {review.score:g}/100. {', '.join(run.plan.texts)}, reviewed {judged_by(run)}."),
        PARTIAL_NOTE if review.is_partial else "",
        "## Four-Dimensional Analysis Summary",
        table(("Dimension", "Weight", "Result", "Key Findings"), summary),
        "## Detailed Findings",
        *(block for assessment in review.assessments for block in _details(run, assessment)),
        _section("Rejection Feedback", _remedies(review.vetoes)),
        _section("Also To Consider" if is_rejected else "Conditions", "\n\n".join(filter(None, conditions))),
        _section("Open Questions", bullets(doubts)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escalation(run: PlanRun) -> str:
    blocks = [
        f"# Escalation: {plain(run.plan.path)}",
        f"**{run.pause_message}**",
        _section("Still to change", _remedies(run.review.vetoes)),
        _section("How to go on", f"Mend the plan, or change what is asked of it. {HOW_TO_LIFT}"),
    ]
    return "\n\n".join(blocks) + "\n"


def _key_finding(assessment: Assessment) -> str:
    worst = sorted(assessment.points, key=lambda point: not point.is_serious)
    notes = [*(point.problem for point in worst), *assessment.open_questions]
    if not notes:
        return " ".join(assessment.checked)
    return notes[0] + (f" (+{len(notes) - 1} more)" if notes[1:] else "")


def _details(run: PlanRun, assessment: Assessment) -> list[str]:
    entries = [
        *(f"{point.id}: {point.problem} ({point.place.location})" for point in assessment.points),
        *(f"Unverified: {doubt}" for doubt in assessment.open_questions),
        *(f"Checked: {fact}" for fact in assessment.checked),
    ]
    title = {Dimension.RESOURCE: "Resource Allocation"}.get(
        assessment.dimension, assessment.dimension.title()
    )
    blocks = [f"### {title}", bullets(entries)]
    if assessment.dimension is Dimension.COMPLETENESS and any(wanted.subtasks for wanted in run.wanted):
        rows = (
            (requirement.id, _yes(requirement.is_mandatory), ", ".join(requirement.subtasks) or "none")
            for requirement in run.wanted
        )
        blocks.append(table(("Requirement", "Mandatory", "Subtasks"), rows))
    if assessment.dimension is Dimension.RISK and run.plan.risks:
        risks = (
            (risk.text, risk.level, _yes(is_mitigated(risk)), risk.mitigation or "")
            for risk in run.plan.risks
        )
        blocks.append(table(("Risk Item", "Severity", "Has Mitigation", "Notes"), risks))
    return blocks


def _remedies(points: list[PlanFault]) -> str:
    return "\n".join(
        f"{number}. **{point.id}** {plain(f'{point.problem} ({point.place.location})')} "
        f"**Change:** {plain(point.change)}"
        for number, point in enumerate(points, 1)
    )


def _section(title: str, body: str) -> str:
    return body and f"## {title}\n\n{body}"


def _yes(answer: bool) -> str:
    return "Yes" if answer else "No"


PAGES = Pages(_report, _escalation)
