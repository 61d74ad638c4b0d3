"""Review rounds with their routes, for a terminal or as JSON."""

from textwrap import indent
from typing import Any

from vcsdd.pipeline.findings import Finding, Status, Verdict
from vcsdd.pipeline.routing import Route
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.referee.listing import RoundListing, RoutedRound
from vcsdd.render.style import labelled, paint, paint_level

_LONGEST_TEXT = 200
_MOST_PLACES = 3


def findings_json(listing: RoundListing) -> dict[str, Any]:
    """Build what `vcsdd findings --format json` prints."""
    return {"feature": listing.feature, "rounds": [_round_json(routed) for routed in listing.rounds]}


def _round_json(routed: RoutedRound) -> dict[str, Any]:
    round_ = routed.round
    return {
        "review": round_.review,
        "kind": round_.kind,
        "verdict": round_.verdict,
        "route_to": routed.route.phase,
        "why": routed.route.why,
        "summary": round_.summary,
        "notes": round_.notes,
        "findings": [_finding_json(finding, route) for finding, route in routed.findings],
    }


def _finding_json(finding: Finding, route: Route) -> dict[str, Any]:
    return {
        "id": finding.id,
        "severity": finding.severity,
        "category": finding.category,
        "route_to": route.phase,
        "why": route.why,
        "status": finding.status or Status.OPEN,
        "description": finding.description,
        "advice": finding.advice,
        "locations": [place.location for place in finding.evidence],
        "quotes": [
            {"location": place.location, "snippet": place.snippet}
            for place in finding.evidence
            if place.snippet
        ],
        "file": finding.file,
        "notes": finding.notes,
    }


def render_findings(listing: RoundListing) -> str:
    """Show each listed round with its findings and their routes. A round by itself is shown in full."""
    blocks = [_round(routed, listing.absent, in_full=len(listing.rounds) == 1) for routed in listing.rounds]
    others = f"--all-rounds shows {count(listing.unlisted, 'other round')}."
    if listing.unlisted and blocks:
        blocks.append(paint(f"This is the round that counts at phase {listing.phase}. {others}", "dim"))
    elif listing.unlisted:
        blocks.append(f"{listing.feature} has no review that counts at phase {listing.phase}. {others}")
    return "\n\n".join(blocks) or f"{listing.feature} has no review yet."


def _round(routed: RoutedRound, absent: frozenset[str], in_full: bool) -> str:
    round_, route = routed.round, routed.route
    about = f"({round_.kind} review, {count(len(routed.findings), 'finding')})"
    lines = [f"{paint_level(round_.verdict, round_.verdict)} {paint(round_.review, 'bold')} {about}"]
    lines += (labelled("Note", note) for note in round_.notes)
    if round_.summary and not routed.findings and round_.verdict is not Verdict.PASS:
        lines.append(labelled("Summary", one_line(round_.summary, _LONGEST_TEXT)))
    for finding, own_route in sorted(routed.findings, key=_urgency):
        lines += ("", *_finding(finding, own_route, absent, in_full))
    where = f"Routes to {route.phase} ({route.phase.label})" if route.phase else "No route"
    lines += [""] if routed.findings else []
    return "\n".join([*lines, f"  {paint(where, 'bold')}: {route.why}."])


def _urgency(routed: tuple[Finding, Route]) -> tuple[bool, int, int]:
    finding, route = routed
    return not finding.is_open, route.phase.rank if route.phase else 0, finding.severity.rank


def _finding(finding: Finding, route: Route, absent: frozenset[str], in_full: bool) -> list[str]:
    parts = [paint(finding.id, "bold"), paint_level(finding.severity, finding.severity)]
    parts += [visible(finding.category)] if finding.category else []
    parts += [paint(f"-> {route.phase}", "cyan")] if route.phase else []
    parts += [] if finding.is_open else [paint(f"[{finding.status}]", "green")]
    words = finding.description if in_full else one_line(finding.description, _LONGEST_TEXT)
    lines = ["  " + "  ".join(parts), indent(visible(words), "    ")]
    if finding.evidence:
        places = [
            place.location + (" (not found)" if place.path in absent else "") for place in finding.evidence
        ]
        lines.append(labelled("Where", some(places, len(places) if in_full else _MOST_PLACES), 4))
    if in_full:
        quoted = (place for place in finding.evidence if place.snippet not in words)
        lines += (labelled("Quote", f"{place.location}\n{place.snippet}", 4) for place in quoted)
        lines += [labelled("Fix", finding.advice, 4)] if finding.advice else []
    lines += [labelled("Why", route.why, 4)] if route.phase else []
    return lines + [labelled("Note", note, 4) for note in finding.notes]
