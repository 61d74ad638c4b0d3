"""A review's outcome, for a terminal or as JSON."""

from typing import Any

from vcsdd.pipeline.findings import Evidence, Finding, Verdict
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.referee.review import ReviewOutcome
from vcsdd.render.style import labelled, paint, paint_level
from vcsdd.reviews.adversary.ruling import Ruled


def review_json(outcome: ReviewOutcome) -> dict[str, Any]:
    """Build what `vcsdd review --format json` prints."""
    judged, ruling = outcome.judged, outcome.ruling
    return {
        "feature": outcome.feature,
        "kind": outcome.kind,
        "verdict": outcome.verdict,
        "review": judged.review if judged else None,
        "request": outcome.request,
        "model": outcome.model,
        "total_cost": outcome.cost,
        "summary": ruling.review.summary if ruling else "",
        "overruled": ruling.overruled or None if ruling else None,
        "findings": [_ruled_json(finding, outcome) for finding in ruling.findings] if ruling else [],
        "rules_findings": [_fault_json(rule, rule.evidence[0]) for rule in outcome.by_rules],
        "fixed": ruling.fixed if ruling else [],
        "changed": outcome.changed,
        "failed_rounds": judged.streak if judged else None,
        "limit": judged.limit if judged else None,
        "escalation": judged.escalation if judged else None,
        "next": outcome.next.command,
    }


def _fault_json(fault: Finding | Ruled, place: Evidence | None) -> dict[str, Any]:
    return {
        "severity": fault.severity,
        "category": fault.category,
        "description": fault.description,
        "advice": fault.advice,
        "location": place.location if place else None,
    }


def _ruled_json(ruled: Ruled, outcome: ReviewOutcome) -> dict[str, Any]:
    return {
        "id": ruled.id,
        **_fault_json(ruled, ruled.place),
        "route_to": ruled.route if _is_routed(outcome) else None,
        "unverified": ruled.unverified or None,
        "unfixed": ruled.unfixed,
    }


def _is_routed(outcome: ReviewOutcome) -> bool:
    return outcome.verdict is Verdict.FAIL and outcome.kind is not ReviewKind.CONTRACT


def render_review(outcome: ReviewOutcome) -> str:
    """Show a review's verdict, or its waiting request, and the next step."""
    blocks = _request(outcome) if outcome.request else _round(outcome)
    step = outcome.next
    ending = [visible(step.advice)]
    if outcome.judged and outcome.judged.escalation:
        ending.append(labelled("Escalation", outcome.judged.escalation, 0))
    if step.command:
        ending.append(f"Next: {paint(step.command, 'cyan')}")
    return "\n\n".join([*blocks, "\n".join(ending)])


def _request(outcome: ReviewOutcome) -> list[str]:
    blocks = [f"Wrote the {outcome.kind} review request: {paint(outcome.request or '', 'bold')}"]
    if outcome.by_rules:
        lines = [f"The rules pass found {count(len(outcome.by_rules), 'fault')}, to be added to the round:"]
        for rule in outcome.by_rules:
            words = visible(f"{rule.evidence[0].location}  {rule.description.partition(': ')[2]}")
            lines.append(f"  {paint_level(rule.severity.ljust(6), rule.severity)}  {words}")
        blocks.append("\n".join(lines))
    return blocks


def _round(outcome: ReviewOutcome) -> list[str]:
    judged, ruling = outcome.judged, outcome.ruling
    assert judged is not None and ruling is not None
    noun = "finding" if judged.verdict is Verdict.FAIL else "advisory finding"
    about = f"{outcome.kind} review of {visible(outcome.feature)}, {count(len(ruling.findings), noun)}"
    cost = "unknown" if outcome.cost is None else f"${outcome.cost:.4f}"
    facts = {
        "Summary": one_line(ruling.review.summary, 500),
        "Overruled": ruling.overruled,
        "Fixed since the last round": some(ruling.fixed, 20),
        "Failed rounds": f"{judged.streak} of {judged.limit}" if judged.streak else "",
        "Reviewer": f"{outcome.model} (cost {cost})" if outcome.model else "",
        "Written to": judged.review,
        "Stale": f"{some(list(outcome.changed))} changed after the reviewer saw it"
        if outcome.changed
        else "",
    }
    head = [f"{paint_level(judged.verdict, judged.verdict)} {about}"]
    head += (labelled(label, fact) for label, fact in facts.items() if fact)
    ordered = sorted(ruling.findings, key=lambda ruled: ruled.severity.rank)
    return ["\n".join(head), *(_finding(ruled, _is_routed(outcome)) for ruled in ordered)]


def _finding(ruled: Ruled, is_routed: bool) -> str:
    parts = [paint(ruled.id, "bold"), paint_level(ruled.severity, ruled.severity), ruled.category]
    parts += [paint(f"-> {ruled.route}", "cyan")] if is_routed else []
    where = [ruled.place.location] if ruled.place else []
    where += [f"(unverified: {ruled.unverified})"] if ruled.unverified else []
    lines = ["  ".join(parts), *(f"  {line}" for line in visible(ruled.description).split("\n") if line)]
    lines.append(labelled("Where", " ".join(where)))
    return "\n".join(lines + ([labelled("Fix", ruled.advice)] if ruled.advice else []))
